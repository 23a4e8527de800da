import type { RunResult, Span, SpanBatch } from "@tfwalk/model";
import type { LiveSource } from "@tfwalk/model/live-view";
import type { HistoryReader, StoredCommand, StoredRun } from "../history/index.ts";
import { statesOfJobs } from "./jobs.ts";

export interface Wanted {
  /** The beginning of a run's id, of its trace's or of its job's, or `latest`. */
  id: string;
  /** All the runs of its job. */
  job?: boolean;
}

export const LATEST = "latest";

export async function namedRuns(history: HistoryReader, { id, job }: Wanted): Promise<StoredRun[]> {
  const found = id === LATEST ? [await history.latestRun()] : await history.findRuns(id);
  const jobId = job ? found.at(-1)?.jobId : undefined;
  return jobId ? history.runsOfJob(jobId) : found;
}

/** The span of a wrapped command, from what history lists of it. */
function batchOf({ jobId, traceId, spanId, name, project, result, exitCode, ...times }: StoredCommand): SpanBatch {
  const [startUs, endUs] = [times.startedAtMs * 1000, (times.startedAtMs + times.durationMs) * 1000];
  const attributes = { "terraform.result": result, ...(exitCode !== undefined && { "process.exit.code": exitCode }) };
  const span: Span = {
    ...{ traceId, spanId, name, type: "job", attributes, events: [], links: [] },
    ...{ startUs: Math.round(startUs), endUs: Math.round(endUs) },
  };
  const resource = { "terraform.job.id": jobId, ...(project && { "terraform.project": project }) };
  return { runId: spanId.repeat(2), resource, spans: [span] };
}

/**
 * These runs, and the wrapped commands that started them, also those that have not ended. For a `whole` job, and for a
 * command that is going on, the runs that are going on come too. One that was lost leaves a `job` span that says so.
 */
export async function* spansOfJob(
  history: HistoryReader,
  runs: StoredRun[],
  { whole, live }: { whole: boolean; live?: LiveSource },
): AsyncGenerator<SpanBatch> {
  const jobIds = [...new Set(runs.flatMap(({ jobId }) => jobId ?? []))];
  const states = await statesOfJobs(history, jobIds, live);
  const all = states.flatMap(({ commands }) => commands);
  const [parents, given] = [new Set<string | undefined>(), new Set<string>()];
  const isOutdated = ({ spanId }: Span) => all.some((each) => each.spanId === spanId && each.result === "running");
  const ids = runs.map(({ id }) => id);
  for await (const batch of history.spansOf(ids, { withJobs: true })) {
    const root = batch.spans.find(({ type }) => type === "run" || type === "job");
    if (root?.type === "job" && isOutdated(root)) continue;
    if (root?.type === "job") given.add(root.spanId);
    else parents.add(root?.parentSpanId);
    yield batch;
  }
  for (const [at, { commands, unstored }] of states.entries()) {
    const own = commands.filter(({ spanId }) => whole || parents.has(spanId));
    for (const command of own) if (!given.has(command.spanId)) yield batchOf(command);
    const said = new Set<RunResult>(own.map(({ result }) => result));
    const { traceId, startedAtMs } = runs.findLast(({ jobId }) => jobId === jobIds[at]) as StoredRun;
    for (const { id, result } of whole || said.has("running") ? unstored : []) {
      const soFar = result === "running" && (await live?.spansOf(id).catch(() => undefined));
      if (soFar && (whole || parents.has(soFar.spans.at(-1)?.parentSpanId))) yield soFar;
      if (soFar || !whole || said.has(result)) continue;
      said.add(result);
      const jobId = jobIds[at] as string;
      yield batchOf({ jobId, traceId, spanId: id.slice(0, 16), name: "job", result, startedAtMs, durationMs: 0 });
    }
  }
}

/** Unfolded, for `collectRuns`. One run alone comes without its job's span, or the others' time would count as idle. */
export async function* storedSpans(
  history: HistoryReader,
  wanted: Wanted,
  live?: LiveSource,
): AsyncGenerator<SpanBatch> {
  const runs = await namedRuns(history, wanted);
  const names = (id?: string) => id?.toLowerCase().startsWith(wanted.id.toLowerCase()) ?? false;
  const whole = Boolean(wanted.job) || runs.every(({ id, jobId }) => names(jobId) && !names(id));
  yield* whole || runs.length > 1
    ? spansOfJob(history, runs, { whole, live })
    : history.spansOf(runs.map(({ id }) => id));
}
