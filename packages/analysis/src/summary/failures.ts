// Which failures keep coming back.
import { Phrase } from "@tfwalk/model/phrase";
import { groupSort, groups, sort, sum } from "d3-array";
import type { SummaryFailure } from "./summary-types.ts";
import type { TalliedRun } from "./tally.ts";

/** The runs are oldest first. One with several causes counts under each. */
export function failuresOf(runs: TalliedRun[]): SummaryFailure[] {
  const all = runs.flatMap((run) => run.tally?.failures?.map((parts) => ({ run, title: new Phrase(parts) })) ?? []);
  const failures = groups(all, ({ title }) => String(title).toLowerCase()).map(([, same]): SummaryFailure => {
    const { run: last, title } = same.at(-1) as (typeof same)[number];
    const failed = [...new Set(same.map(({ run }) => run))];
    return {
      title: String(title),
      titleParts: title.parts,
      runs: failed.length,
      projects: groupSort(
        failed,
        (own) => -own.length,
        (run) => run.project,
      ).filter(Boolean),
      passedOnRetry: sum(failed, (run) => +run.passedOnRetry),
      lastRunId: last.id,
      lastStartedAt: new Date(last.startedAtMs).toISOString(),
    };
  });
  return sort(failures, (a, b) => b.runs - a.runs || Date.parse(b.lastStartedAt) - Date.parse(a.lastStartedAt));
}
