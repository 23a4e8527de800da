// The questions that programs ask, by the names of their commands.
import * as z from "zod";
import { DIFF } from "./diff.ts";
import { ESTIMATE } from "./estimate.ts";
import { LIVE } from "./live-ask.ts";
import { REPORT } from "./report.ts";
import { RUNS } from "./runs.ts";
import { SUMMARY } from "./summary.ts";
import { TRENDS } from "./trends.ts";

export const QUESTIONS = {
  runs: RUNS,
  report: REPORT,
  diff: DIFF,
  trends: TRENDS,
  summary: SUMMARY,
  estimate: ESTIMATE,
  top: LIVE,
};

/** What may be given for these parameters, as JSON Schemas. */
export function describeParameters(parameters: z.ZodType): { properties: Record<string, object>; required: string[] } {
  const { properties = {}, required = [] } = z.toJSONSchema(parameters, { io: "input" });
  return { properties: properties as Record<string, object>, required };
}
