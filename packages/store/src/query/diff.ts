import type { Diff, Threshold } from "@tfwalk/analysis/diff/diff-types";
import type { NamedRun, PastRun } from "@tfwalk/analysis/trends";
import { compare } from "@tfwalk/present/diff";
import { diffOfProfiles, diffWithBaseline } from "@tfwalk/present/trends";
import * as z from "zod";
import type { HistoryReader } from "../history/index.ts";
import { ask, type SourceOptions, withLocalHistory } from "./ask.ts";
import { BASELINE, ownRunsToHold, runsToHold, seriesQueryOf, withProfiles } from "./baseline.ts";
import { duration, optional, runId, text, yesOrNo } from "./parameters.ts";
import { checked, type Given, QueryError, type Question } from "./question.ts";
import { storedRuns } from "./report.ts";
import { LATEST, namedRuns } from "./spans.ts";

const threshold = z.union(
  [
    text.regex(/^\d+(\.\d+)?%$/).transform((value) => ({ percent: Number.parseFloat(value) })),
    duration.transform((ms) => ({ ms })),
  ],
  "expected a percentage such as 20%, or a duration such as 30s or 5m",
);

const parameters = z
  .strictObject({
    before: optional(runId),
    after: optional(runId),
    baseline: z.union([z.enum(["", "true"]).transform(() => true as const), z.literal(true), runId]).optional(),
    job: yesOrNo,
    threshold: optional(threshold),
  })
  .refine(
    ({ before, after, baseline }) => (baseline ? !before && !(after && baseline !== true) : before && after),
    "give before and after, or baseline with at most one run",
  );

async function holdRuns(
  runs: NamedRun[],
  earlierOf: (place: ReturnType<typeof seriesQueryOf>) => Promise<{ runs: PastRun[] }>,
  limit?: Threshold,
): Promise<Diff> {
  const held = [];
  for (const run of runs) held.push({ run, earlier: (await earlierOf(seriesQueryOf(run))).runs });
  return diffWithBaseline(held, limit);
}

async function diffOfStored(
  history: HistoryReader,
  ids: [string, string],
  job: boolean,
  limit?: Threshold,
): Promise<Diff> {
  const sides = await Promise.all(ids.map((id) => namedRuns(history, { id, job })));
  if (sides.flat().every((run) => run.spansKept)) {
    const treesOf = (id: string) => storedRuns(history, { id, job });
    return compare(await treesOf(ids[0]), await treesOf(ids[1]), limit);
  }
  const [before, after, ...more] = await withProfiles(history, sides.flat());
  if (before && after && more.length === 0) return diffOfProfiles(before, after, limit);
  throw new QueryError(
    410,
    "some of these runs' spans are no longer kept, so you can only compare one run with one other run",
  );
}

export const DIFF: Question<z.output<typeof parameters>, Diff> = {
  route: "/api/diff",
  parameters,
  async answer(history, { before = "", after, baseline, job = false, threshold }, live) {
    if (!baseline) return diffOfStored(history, [before, after ?? ""], job, threshold);
    const id = baseline === true ? after : baseline;
    const runs = await runsToHold(history, id ?? LATEST, job || id === undefined);
    return holdRuns(runs, (place) => BASELINE.answer(history, place, live), threshold);
  },
};

/**
 * This job's runs, from the state directory, against the server's earlier runs. The server's own latest may be anyone's,
 * and it need not have this job yet.
 */
export async function askBaseline(given: Given, source: SourceOptions): Promise<Diff> {
  const runs = await withLocalHistory(source.state, ownRunsToHold);
  return holdRuns(runs, (place) => ask(BASELINE, place, source), checked(parameters, given).threshold);
}
