// A run by its id, whether it is over or still going.

import { type SpanBatch, shortId } from "@tfwalk/model";
import type { LiveRun, LiveSource } from "@tfwalk/model/live-view";
import { caveatOf } from "@tfwalk/present/live/words";
import { type HistoryReader, LookupError } from "../history/index.ts";
import { QueryError } from "./question.ts";
import { LATEST, storedSpans, type Wanted } from "./spans.ts";

export interface RunSources {
  history(): Promise<HistoryReader>;
  live: LiveSource;
}

function unlessUnknown(error: unknown): [] {
  if (error instanceof LookupError && error.problem === "unknown") return [];
  throw error;
}

function whyNoSpans(run: LiveRun): QueryError {
  const name = `run ${shortId(run.id)}`;
  return run.status === "lost"
    ? new QueryError(410, `${name} cannot be explained. ${caveatOf(run)}`)
    : new QueryError(503, `${name} is live, but its spans did not come in time. Try again`);
}

/**
 * As `storedSpans`, with the runs that are still going. Those have the result `running`, and their open spans end now.
 * `latest` is a run that is over.
 */
export async function* liveOrStoredSpans(sources: RunSources, wanted: Wanted): AsyncGenerator<SpanBatch> {
  const [history, prefix] = [await sources.history(), wanted.id.toLowerCase()];
  if (wanted.id === LATEST) return yield* storedSpans(history, wanted, sources.live);
  const stored = await history.findRuns(wanted.id).catch(unlessUnknown);
  // A parser may have given it up while its runner was away.
  const mayGoOn = stored.length === 1 && stored[0]?.result === "incomplete" ? stored[0].id : undefined;
  if (!wanted.job && !mayGoOn && stored[0]?.id === prefix) return yield* storedSpans(history, wanted);

  // What is stored can be had while the live view is away.
  const live = await sources.live.runs().catch((error): LiveRun[] => {
    if (stored.length === 0) throw error;
    return [];
  });
  const matchingId = (run: { id: string; traceId: string }) =>
    [run.id, run.traceId].find((id) => id.startsWith(prefix));
  const named = live.filter((run) => matchingId(run) || run.jobId === wanted.id);
  const ids = new Set([...stored, ...named].flatMap((run) => matchingId(run) ?? []));
  if (named.length > 0 && ids.size > 1) {
    const some = [...ids].slice(0, 3).join(", ");
    throw new LookupError("ambiguous", `several ids begin with ${prefix}, such as ${some}. Give more of it`);
  }
  if (stored.length + named.length === 0)
    throw new LookupError("unknown", `no run, stored or live, has an id that begins with ${wanted.id}`);

  const isBack = !wanted.job && named.length === 1 && named[0]?.id === mayGoOn && named[0]?.status === "running";
  const soFar = mayGoOn && isBack && (await sources.live.spansOf(mayGoOn));
  if (soFar) return yield soFar;

  const jobId = wanted.job ? [...stored, ...named].at(-1)?.jobId : undefined;
  const storedId = stored.length > 0 ? wanted.id : jobId && (await history.runsOfJob(jobId)).at(-1)?.id;
  const given = new Set<string>();
  for await (const batch of storedId ? storedSpans(history, { ...wanted, id: storedId }, sources.live) : []) {
    given.add(batch.runId);
    yield batch;
  }
  const going = (jobId ? live.filter((run) => run.jobId === jobId) : named).filter(({ id }) => !given.has(id));
  for (const run of going) {
    // The job's result tells of it.
    if (run.status === "lost" && run.jobId && given.size > 0) continue;
    const batch = run.status === "lost" ? undefined : await sources.live.spansOf(run.id);
    if (batch) yield batch;
    // It may have ended meanwhile.
    else if ((await history.storedAmong([run.id])).size > 0) yield* history.spansOf([run.id]);
    else throw whyNoSpans(run);
  }
}
