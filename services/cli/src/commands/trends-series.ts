import { localZone } from "@tfwalk/model/stored-run";
import { renderTrends } from "@tfwalk/present/trends";
import { ask, TRENDS } from "@tfwalk/store/query";
import { asJson, print, terminalOptions } from "./report-output.ts";
import type { TrendsFlags } from "./trends.ts";

export async function trends({ json, state, server, ...given }: TrendsFlags): Promise<void> {
  const answer = await ask(TRENDS, json ? given : { zone: localZone(), ...given }, { state, server });
  await print(json ? asJson(answer) : renderTrends(answer, terminalOptions()));
}
