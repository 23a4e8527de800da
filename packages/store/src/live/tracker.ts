// The runs of a parser's stage, with when each was last heard from.

import type { SpanBatch } from "@tfwalk/model";
import type { LiveCommand } from "@tfwalk/model/live-view";
import type { TracedRun } from "@tfwalk/trace";
import { describeRun, ENDED_SHOWN_MS, isShown, type PublishedRun, type TrackedRun } from "./describe.ts";
import { DROPPED_AFTER_MS, LOST_AFTER_MS } from "./view.ts";

export interface HeldPartition {
  index: number;
  /** `writtenAtMs` is by the tailer's clock. */
  open: Iterable<{ run: TracedRun; writtenAtMs: number }>;
  /** How long its oldest unread record has waited. Absent while no record could come. */
  lagMs?: number;
}

interface PartitionRun extends TrackedRun {
  partition: number;
  /** The last tick at which it was among the open runs. */
  tick: number;
  answeredUntilMs: number;
}

export interface Publication {
  runs: PublishedRun[];
  commands: LiveCommand[];
}

/** A parser that is further behind than this cannot tell a silent tailer from its own backlog. */
const CAUGHT_UP_MS = 3000;

export class RunTracker {
  readonly runs = new Map<string, PartitionRun>();
  /** Runs that were heard of since the last tick. */
  readonly #heardAtMs = new Map<string, number>();
  /** By partition: since when a record would have been noticed. */
  #attentiveSinceMs = new Map<number, number>();
  #ticks = 0;

  /** Call it for each record that has been applied. */
  heard({ runId }: SpanBatch): void {
    this.#heardAtMs.set(runId, Date.now());
  }

  /** One tick. */
  track(partitions: HeldPartition[], nowMs: number): void {
    const tick = ++this.#ticks;
    const attentive = new Map<number, number>();
    for (const { index, open, lagMs } of partitions) {
      if (lagMs !== undefined && lagMs < CAUGHT_UP_MS) attentive.set(index, this.#attentiveSinceMs.get(index) ?? nowMs);
      for (const { run, writtenAtMs } of open) {
        if (!isShown(run) && !run.job) continue;
        const known = this.runs.get(run.id);
        const heard = this.#heardAtMs.get(run.id);
        // Of a run out of a checkpoint, only its tailer's clock says when it was last heard from.
        const heardAtMs = heard
          ? heard - (lagMs ?? 0)
          : (known?.heardAtMs ?? Math.min(nowMs, writtenAtMs + run.silentMs));
        this.runs.set(run.id, { answeredUntilMs: 0, ...known, run, heardAtMs, partition: index, tick });
      }
    }
    for (const [id, published] of this.runs) {
      if (published.tick === tick) continue;
      published.heardAtMs = this.#heardAtMs.get(id) ?? published.heardAtMs;
      if (!published.run.ended || nowMs - published.heardAtMs > ENDED_SHOWN_MS) this.runs.delete(id);
    }
    this.#attentiveSinceMs = attentive;
    this.#heardAtMs.clear();
  }

  addTo(told: Publication, published: PartitionRun, nowMs: number): void {
    const { job, ended } = published.run;
    const silentMs = nowMs - Math.max(published.heardAtMs, this.#attentiveSinceMs.get(published.partition) ?? nowMs);
    const isLost = silentMs > LOST_AFTER_MS && !ended;
    if (this.#attentiveSinceMs.has(published.partition) && nowMs - published.heardAtMs > DROPPED_AFTER_MS) return;
    if (!job) told.runs.push({ ...describeRun(published, nowMs), ...(isLost && { status: "lost" }) });
    else if (!isLost && !ended) told.commands.push({ spanId: job.spanId, startUs: job.startUs });
  }
}
