// Adds what is expected of runs to their records. Any stage that can read history can use it, and none waits for it.

import { setTimeout as sleep } from "node:timers/promises";
import type { ResourceAttributes } from "@tfwalk/model";
import { type Expected, type StateUsed, type Whose, whoseRun } from "@tfwalk/model/expected";
import QuickLRU from "quick-lru";

export interface ExpectationsOptions {
  /** `expectedOf`, wherever the stage can afford to run it. */
  lookUp(whose: Whose): Promise<Expected>;
  /** It may be called again for a run, as after a failure. `noteExpected` ignores a repeat. */
  add(runIds: string[], expected: Expected): void | Promise<void>;
  /** Is told the first of the failures in a row. */
  onFault?(error: unknown): void;
  stop?: AbortSignal;
}

export interface Expectations {
  /** Call it whenever a run is heard of. */
  open(runId: string, resource: ResourceAttributes, used?: StateUsed): void;
  ended(runId: string): void;
  /** Its look-up is still to end, and the last one did not fail. */
  isComing(runId: string): boolean;
}

const MAX_WAITING = 10_000;
const MAX_REMEMBERED = 50_000;
/** The pause after a failure doubles from the first to the second. */
const [RETRY_MS, LONGEST_RETRY_MS] = [500, 60_000];
/** A fleet may begin runs faster than history can be read. Most are over before their turn, and need nothing. */
const REST_PER_WORK = 2;

export function addExpectations({ lookUp, add, onFault, stop }: ExpectationsOptions): Expectations {
  /** By run, oldest first: whose it is, as JSON. */
  const waiting = new Map<string, string>();
  /** A log may name its unit, and so its project, or its state after the run's start. */
  const seen = new QuickLRU<string, string>({ maxSize: MAX_REMEMBERED });
  const runsOf = (whose: string): string[] => [...waiting].flatMap(([runId, each]) => (each === whose ? runId : []));
  let [isWorking, failures] = [false, 0];

  /** Gives how long to rest. */
  async function serve(whose: string): Promise<number> {
    const startMs = performance.now();
    try {
      const expected = await lookUp(JSON.parse(whose));
      const runIds = runsOf(whose);
      if (runIds.length > 0 && Object.keys(expected.usualMs).length > 0) await add(runIds, expected);
      for (const runId of runIds) if (waiting.get(runId) === whose) waiting.delete(runId);
      failures = 0;
      return waiting.size > 0 ? (performance.now() - startMs) * REST_PER_WORK : 0;
    } catch (error) {
      if (failures === 0 && !stop?.aborted) onFault?.(error);
      // To the back, so that one project which always fails holds up no other.
      for (const runId of runsOf(whose)) if (waiting.delete(runId)) waiting.set(runId, whose);
      return Math.min(LONGEST_RETRY_MS, RETRY_MS * 2 ** failures++);
    }
  }

  async function work(): Promise<void> {
    isWorking = true;
    for (let [next] = waiting.values(); next && !stop?.aborted; [next] = waiting.values()) {
      const restMs = await serve(next);
      if (restMs > 0) await sleep(restMs, undefined, { ref: false });
    }
    isWorking = false;
  }

  return {
    open(runId, resource, used) {
      const whose = JSON.stringify(whoseRun(resource, used));
      if (seen.get(runId) === whose || waiting.size >= MAX_WAITING) return;
      seen.set(runId, whose);
      waiting.set(runId, whose);
      if (!isWorking) void work();
    },
    ended: (runId) => void waiting.delete(runId),
    isComing: (runId) => failures === 0 && waiting.has(runId),
  };
}
