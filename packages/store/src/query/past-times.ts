// The earlier times of changes, for an estimate and for what is usual in a live run.
import { type Change, PastTimes } from "@tfwalk/analysis/estimate";
import type { History, RunFilter, SeriesKey, StoredRun } from "../history/index.ts";

/** Of each command, in the project and then everywhere. */
const LOOK_BACK_RUNS = 300;
const RUNS_AT_ONCE = 10;

type Source = Pick<History, "listRuns" | "profilesOf">;

async function appliesIn(history: Source, filter: RunFilter): Promise<StoredRun[]> {
  const lists = await Promise.all(
    ["apply", "destroy"].map((command) => history.listRuns({ ...filter, command }, { limit: LOOK_BACK_RUNS })),
  );
  return lists
    .flat()
    .filter(({ changesMs }) => changesMs > 0)
    .sort((a, b) => b.startedAtMs - a.startedAtMs);
}

/**
 * Other projects are not read if this one has done all of `changes` before. A run without a project may be of any
 * configuration, so it has only the times of types.
 */
export async function pastTimesFor(
  history: Source,
  { project, owner }: Pick<SeriesKey, "project" | "owner">,
  changes?: Change[],
): Promise<PastTimes> {
  const past = new PastTimes();
  const isOwn = (run: StoredRun) => project !== undefined && run.project === project && run.owner === owner;
  for (const own of project === undefined ? [false] : [true, false]) {
    if (changes?.every((change) => past.of(change))) break;
    const ids = (await appliesIn(history, own ? { project } : {})).flatMap((run) => (isOwn(run) === own ? run.id : []));
    for (let at = 0; at < ids.length; at += RUNS_AT_ONCE) {
      const page = ids.slice(at, at + RUNS_AT_ONCE);
      const profiles = await history.profilesOf(page);
      for (const applied of page.flatMap((id) => profiles.get(id)?.applied ?? [])) past.add(applied, own);
    }
  }
  return past;
}
