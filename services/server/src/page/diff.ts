import type { StoredRun } from "@tfwalk/model/stored-run";
import { pageDiff } from "@tfwalk/present/page";
import { phasesOf } from "@tfwalk/present/report";
import { checked, DIFF } from "@tfwalk/store/query";
import type { DiffAnswer } from "@tfwalk/web/answers";
import type { ScopedSources } from "../http/scope.ts";
import { aboutStored } from "./about.ts";

interface Pair {
  before?: string;
  after: string;
  baseline?: boolean;
  /** The earlier run is the one before, whichever way they were given. */
  order?: "time";
}

export async function diffAnswer(
  { before, after, baseline, order }: Pair,
  sources: ScopedSources,
): Promise<DiffAnswer> {
  const history = await sources.history();
  const ids = before === undefined ? [after] : [before, after];
  const found = await Promise.all(ids.map((id) => history.findRuns(id)));
  const startOf = (at: number) => found[at]?.[0]?.startedAtMs ?? 0;
  if (order && startOf(0) > startOf(1)) for (const list of [ids, found]) list.reverse();
  const given = { before: ids.at(-2), after: ids.at(-1), baseline: baseline || undefined };
  const diff = await DIFF.answer(history, checked(DIFF.parameters, given), sources.live);

  // An id that names a whole job has no one bar.
  const runs = found.every((each) => each.length === 1) ? found.flat() : [];
  const profiles = await history.profilesOf(runs.map(({ id }) => id));
  const sideOf = (run: StoredRun, at: number) => ({
    role: runs.length === 1 ? "This run" : at === 0 ? "Before" : "After",
    run: aboutStored(run, sources.options),
    phases: phasesOf({ wallTimePartsMs: profiles.get(run.id)?.partsMs ?? {} }),
  });
  return { diff: pageDiff(diff), sides: runs.map(sideOf) };
}
