import { reasonOf, type TellUser, tellUser } from "@tfwalk/host/terminal";
import type { LiveView } from "@tfwalk/model/live-view";
import { renderTop } from "@tfwalk/present/live/text";
import { openLiveView } from "@tfwalk/store/query/live-ask";
import { asJson, print, terminalOptions } from "./report-output.ts";
import type { TopFlags } from "./top.ts";

/** A screen gets what is usual at a later redraw. What is printed once has no second chance. */
const HISTORY_WAIT_MS = { redrawn: 300, once: 5000 };

export async function lookOnce(flags: TopFlags, warn: TellUser): Promise<LiveView> {
  let fault: unknown;
  const { look, close } = openLiveView(flags, { waitMs: HISTORY_WAIT_MS.once, onFault: (error) => (fault = error) });
  const view = await look().finally(close);
  if (fault) warn(`warning: usual times are not shown: ${reasonOf(fault)}`);
  return view;
}

export async function top(flags: TopFlags): Promise<void> {
  if (!flags.json && process.stdout.isTTY && process.env.TERM !== "dumb") {
    const { watch } = await import("./top-screen.ts");
    return watch(openLiveView(flags, { waitMs: HISTORY_WAIT_MS.redrawn }).look);
  }
  const view = await lookOnce(flags, tellUser);
  await print(flags.json ? asJson(view) : renderTop(view.runs, terminalOptions()));
}
