import { ask, TRENDS } from "@tfwalk/query";
import { renderTrends } from "@tfwalk/trends";
import { asJson, print, terminalOptions } from "./report-output.ts";
import type { TrendsFlags } from "./trends.ts";

export async function trends({ json, state, server, ...given }: TrendsFlags): Promise<void> {
  const answer = await ask(TRENDS, given, { state, server });
  await print(json ? asJson(answer) : renderTrends(answer, terminalOptions()));
}
