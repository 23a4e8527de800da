// Stored runs of the state directory, as `report` and `trace` name them.
import { runContext } from "@tfwalk/host/context/run-context";
import type { SpanBatch } from "@tfwalk/model";
import { type History, LookupError, type StoredRun } from "../history/index.ts";
import { savedTraces } from "../history/spool/files.ts";
import { openLocalLive } from "../live/local/viewer.ts";
import { withLocalHistory } from "./ask.ts";
import { LATEST, spansOfJob } from "./spans.ts";

async function gathered(batches: AsyncIterable<SpanBatch>): Promise<SpanBatch[]> {
  const all: SpanBatch[] = [];
  for await (const batch of batches) all.push(batch);
  return all;
}

/** Those of them that can still be explained. If none can, to read them says why. */
function withSpans(runs: StoredRun[]): StoredRun[] {
  const kept = runs.filter(({ spansKept }) => spansKept);
  return kept.length > 0 ? kept : runs;
}

const latestRuns = async (history: History): Promise<StoredRun[]> => history.recordedWith(await history.latestRun());

/** A history that CI caches has the runs of earlier jobs, which must not pass for those of one that was killed. */
async function latestJob(history: History, state: string | undefined): Promise<StoredRun[]> {
  const thisJob = (await runContext()).resource["terraform.job.id"];
  const own = thisJob ? await history.runsOfJob(String(thisJob)) : [];
  if (own.length > 0) return own;
  if (thisJob && savedTraces(state).some(({ kind }) => kind === ".partial"))
    throw new LookupError("unknown", "no run of this CI job has finished");
  const runs = await latestRuns(history);
  // An earlier job's success must not stand for one that was killed in its first run, or is still in it.
  const going = thisJob
    ? undefined
    : await openLocalLive(state)
        .unfinished({ fresh: true })
        .catch(() => undefined);
  const lastMs = Math.max(...runs.map((run) => run.startedAtMs + run.durationMs));
  const later = going?.runs.filter((run) => run.jobId && Date.parse(run.startedAt) > lastMs) ?? [];
  if (later.length > 0 && later.every((run) => runs.every(({ jobId }) => jobId !== run.jobId)))
    throw new LookupError(
      "unknown",
      'no run of the latest job has finished. See "tfwalk top", or give an id from "tfwalk runs"',
    );
  const jobId = runs.findLast((run) => run.jobId)?.jobId;
  return jobId ? history.runsOfJob(jobId) : runs;
}

/** Unfolded: the latest run, and the others that its command recorded or, with `job`, that its job ran. */
export const askLatestSpans = (state: string | undefined, job: boolean): Promise<SpanBatch[]> =>
  withLocalHistory(state, async (history) => {
    const runs = withSpans(await (job ? latestJob(history, state) : latestRuns(history)));
    return gathered(spansOfJob(history, runs, { whole: job, live: openLocalLive(state) }));
  });

/** As a backend gets them. A wrapped command's span comes only with all the runs of its trace. */
export const askSpansToSend = (given: string[], state: string | undefined, folded: boolean): Promise<SpanBatch[]> =>
  withLocalHistory(state, async (history) => {
    const runs: StoredRun[] = [];
    for (const id of given) runs.push(...(await (id === LATEST ? latestRuns(history) : history.findRuns(id))));
    const ids = new Set(runs.map(({ id }) => id));
    let withJobs = true;
    for (const traceId of new Set(runs.map((run) => run.traceId)))
      withJobs &&= (await history.findRuns(traceId)).every(({ id }) => ids.has(id));
    return gathered(history.spansOf([...ids], { withJobs, folded }));
  });
