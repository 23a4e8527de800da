import type { SpanBatch } from "@tfwalk/model";
import { unsentSpans } from "@tfwalk/trace";
import type { TrackedRun } from "./describe.ts";

/** However often it is asked, a tracer spends at most this share of its time on copies of one run. */
const COPYING_SHARE = 0.05;
const LEAST_KEPT_MS = 200;

export interface Unsent {
  batch: SpanBatch;
  /** Until then, another question gets the same answer. */
  keptMs: number;
}

export function unsentOf({ run }: TrackedRun): Unsent {
  // Not by the clock: on a busy machine, a wait for the processor would keep the answer for seconds.
  const before = process.cpuUsage();
  const spans = run.ended ? [] : unsentSpans(run, run.silentMs);
  const { user, system } = process.cpuUsage(before);
  const keptMs = Math.max(LEAST_KEPT_MS, Math.round((user + system) / 1000 / COPYING_SHARE));
  return { batch: { runId: run.id, resource: run.context.resource, spans }, keptMs };
}
