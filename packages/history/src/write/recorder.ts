import type { SpanBatch } from "@tfwalk/model";
import type { Store } from "../database/store.ts";
import { storable } from "../database/text.ts";
import { withKnown } from "./known.ts";
import { isRoot, OpenRun } from "./open-run.ts";
import { putJob, putRun } from "./put.ts";

/** To be called once. */
export type Write = (store: Store) => Promise<unknown>;

/** Gathers the runs that one process traces, in memory. Each is stored whole or not at all. */
export class Recorder {
  readonly #open = new Map<string, OpenRun>();
  readonly #tracedAtMs: number;

  /** @param tracedAtMs its runs replace those that were recorded before this */
  constructor(tracedAtMs = Number.POSITIVE_INFINITY) {
    this.#tracedAtMs = tracedAtMs;
  }

  get isIdle(): boolean {
    return this.#open.size === 0;
  }

  /** Gives the write that stores the run or the job that this batch ends, if it ends one. */
  add(batch: SpanBatch, lines?: Iterable<string>): Write | undefined {
    const { runId, resource, spans } = batch;
    if (spans.length === 0) return undefined;
    const root = spans.find(isRoot);
    if (root?.type === "job") return (store) => putJob(store, batch, root);
    const run = this.#open.get(runId) ?? new OpenRun();
    this.#open.set(runId, run);
    if (!root) return void run.add(batch, lines);
    this.#open.delete(runId);
    return async (store) => {
      const stored = store.db.selectFrom("runs").select("recorded_ms").where("id", "=", storable(runId));
      const replace =
        this.#tracedAtMs === Number.POSITIVE_INFINITY ||
        ((await stored.executeTakeFirst())?.recorded_ms ?? this.#tracedAtMs) < this.#tracedAtMs;
      const known = replace ? await withKnown(store.db, runId, resource) : { resource, pairs: [] };
      // A stored run's resource is that of its last batch.
      run.add({ ...batch, resource: known.resource }, known.resource === resource ? lines : undefined);
      const finished = await run.finish(runId, root, known.resource);
      return putRun(store, { ...finished, pairs: [...new Set([...finished.pairs, ...known.pairs])] }, replace);
    };
  }
}
