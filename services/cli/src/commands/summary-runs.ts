import { renderSummary, summaryMarkdown } from "@tfwalk/present/overview";
import { ask, SUMMARY } from "@tfwalk/store/query";
import { asJson, print, terminalOptions } from "./report-output.ts";
import type { SummaryFlags } from "./summary.ts";
import { placeFixes } from "./summary-places.ts";

const LISTED = 10;

export async function summarise({ json, markdown, state, server, ...given }: SummaryFlags): Promise<void> {
  const summary = await ask(SUMMARY, json ? given : { limit: LISTED, ...given }, { state, server });
  await placeFixes(summary.fixes, { state, server });
  await print(json ? asJson(summary) : markdown ? summaryMarkdown(summary) : renderSummary(summary, terminalOptions()));
}
