// The earlier times of changes, for an estimate and for what is usual in a live run.
import { type Change, PastTimes } from "@tfwalk/analysis/estimate";
import type { History, RunFilter, SeriesKey, StoredRun } from "../history/index.ts";

/** Of each command, in the project and then everywhere. They are read from the latest back, until enough is known. */
const LOOK_BACK_RUNS = 300;
const RUNS_AT_ONCE = 10;

async function* appliesIn(history: History, filter: RunFilter): AsyncGenerator<StoredRun[]> {
  const lists = await Promise.all(
    ["apply", "destroy"].map((command) => history.listRuns({ ...filter, command }, { limit: LOOK_BACK_RUNS })),
  );
  const runs = lists.flat().sort((a, b) => b.startedAtMs - a.startedAtMs);
  for (let at = 0; at < runs.length; at += RUNS_AT_ONCE) yield runs.slice(at, at + RUNS_AT_ONCE);
}

/** Without `changes` it cannot stop early. A run without a project may be of any configuration, so it has only types' times. */
export async function pastTimesFor(
  history: History,
  { project, owner }: Pick<SeriesKey, "project" | "owner">,
  changes?: Change[],
): Promise<PastTimes> {
  const past = new PastTimes();
  const isOwn = (run: StoredRun) => project !== undefined && run.project === project && run.owner === owner;
  for (const own of project === undefined ? [false] : [true, false]) {
    // Other projects count only for what this one has never done.
    const wanted = changes?.filter((change) => !past.of(change));
    for await (const page of appliesIn(history, own ? { project } : {})) {
      if (wanted && past.isEnoughFor(wanted, own ? "resource" : "all")) break;
      const ids = page.flatMap((run) => (isOwn(run) === own ? run.id : []));
      const profiles = await history.profilesOf(ids);
      for (const applied of ids.flatMap((id) => profiles.get(id)?.applied ?? [])) past.add(applied, own);
    }
  }
  return past;
}
