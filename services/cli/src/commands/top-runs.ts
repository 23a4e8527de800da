import { openLocalLive } from "@tfwalk/live/local";
import { renderTop } from "@tfwalk/live/text";
import { LIVE_VERSION, type LiveView } from "@tfwalk/live/types";
import { asJson, print, terminalOptions } from "./report-output.ts";
import type { TopFlags } from "./top.ts";

export async function top(flags: TopFlags): Promise<void> {
  const source = openLocalLive(flags.state);
  const look = async (): Promise<LiveView> => ({ version: LIVE_VERSION, runs: await source.runs() });
  if (!flags.json && process.stdout.isTTY && process.env.TERM !== "dumb")
    await (await import("./top-screen.ts")).watch(look);
  const view = await look();
  await print(flags.json ? asJson(view) : renderTop(view.runs, terminalOptions()));
}
