// The earlier times of changes, for an estimate and for what is usual in a live run.
import { type Change, PastTimes } from "@tfwalk/analysis/estimate";
import type { RunProfile } from "@tfwalk/analysis/profile";
import type { Whose } from "@tfwalk/model/expected";
import type { HistoryReader, RunFilter, StoredRun } from "../history/index.ts";

/** Of each command, in the project and then everywhere. */
const LOOK_BACK_RUNS = 300;
const RUNS_AT_ONCE = 10;

type AppliedChanges = NonNullable<RunProfile["applied"]>;

interface Source extends Pick<HistoryReader, "listRuns"> {
  profilesOf(ids: string[]): Promise<Map<string, Pick<RunProfile, "applied">>>;
}

async function appliesIn(history: Source, filter: RunFilter): Promise<StoredRun[]> {
  const lists = await Promise.all(
    ["apply", "destroy"].map((command) => history.listRuns({ ...filter, command }, { limit: LOOK_BACK_RUNS })),
  );
  return lists
    .flat()
    .filter(({ changesMs }) => changesMs > 0)
    .sort((a, b) => b.startedAtMs - a.startedAtMs);
}

async function* appliedIn(history: Source, runs: StoredRun[]): AsyncGenerator<[AppliedChanges, StoredRun]> {
  for (let at = 0; at < runs.length; at += RUNS_AT_ONCE) {
    const page = runs.slice(at, at + RUNS_AT_ONCE);
    const profiles = await history.profilesOf(page.map(({ id }) => id));
    for (const run of page) {
      const applied = profiles.get(run.id)?.applied;
      if (applied) yield [applied, run];
    }
  }
}

const isOwn = (run: StoredRun, { project, owner }: Whose): boolean =>
  project !== undefined && run.project === project && run.owner === owner;

/** A run without a project may be of any configuration, so it has none. */
export async function ownTimesFor(history: Source, whose: Whose): Promise<PastTimes> {
  const past = new PastTimes();
  if (whose.project === undefined) return past;
  const isOtherState = (run: StoredRun): boolean =>
    (["workspace", "state"] as const).some((field) => run[field] && whose[field] && run[field] !== whose[field]);
  const runs = (await appliesIn(history, { project: whose.project })).filter((run) => isOwn(run, whose));
  runs.sort((a, b) => Number(isOtherState(a)) - Number(isOtherState(b)));
  for await (const [applied, run] of appliedIn(history, runs)) past.add(applied, true, isOtherState(run));
  return past;
}

/** Other projects are not read if this one has done all of `changes` before. */
export async function pastTimesFor(history: Source, whose: Whose, changes?: Change[]): Promise<PastTimes> {
  if (changes?.length === 0) return new PastTimes();
  const past = await ownTimesFor(history, whose);
  if (changes?.every((change) => past.of(change))) return past;
  const others = (await appliesIn(history, {})).filter((run) => !isOwn(run, whose));
  for await (const [applied] of appliedIn(history, others)) past.add(applied, false);
  return past;
}
