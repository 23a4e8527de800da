import { type Log, messageOf } from "@tfwalk/host";
import type { SpanBatch } from "@tfwalk/model";
import { describeGraph, type Told, unsentOf } from "@tfwalk/store/live";
import type { Parsing } from "./parsing.ts";

/** What the stages' thread tells the live view. `current` gives nothing between two terms. */
export function liveAnswers(current: () => Parsing | undefined, log: Log) {
  const copies = new WeakMap<object, { batch: SpanBatch; untilMs: number }>();
  const failed = new WeakSet<object>();
  return {
    told(): Told {
      const [heard, nowMs] = [current()?.heard, Date.now()];
      const told: Told = { runs: [], commands: [] };
      for (const each of heard?.runs.values() ?? []) {
        try {
          heard?.addTo(told, each, nowMs);
        } catch (error) {
          if (!failed.has(each.run)) log.error(`Cannot show run ${each.run.id}: ${messageOf(error)}`);
          failed.add(each.run);
        }
      }
      return told;
    },
    async unsent(runId: string): Promise<SpanBatch | undefined> {
      const parsing = current();
      const heard = parsing?.heard.runs.get(runId);
      if (!parsing || !heard) return undefined;
      let copy = copies.get(heard.run);
      if (!copy || Date.now() >= copy.untilMs) {
        const { batch, keptMs } = unsentOf(heard);
        copy = { batch, untilMs: Date.now() + keptMs };
        copies.set(heard.run, copy);
      }
      // The spans that are no longer among these have to be in history.
      await parsing.stored;
      return copy.batch;
    },
    graph(runId: string): string {
      const heard = current()?.heard.runs.get(runId);
      return heard ? describeGraph(heard) : "null";
    },
  };
}
