import { type Log, messageOf } from "@tfwalk/host";
import type { SpanBatch } from "@tfwalk/model";
import { describeGraph, type Publication, unsentOf } from "@tfwalk/store/live";
import type { Parsing } from "./parsing.ts";

/** What the stages' thread tells the live view. `current` gives nothing between two terms. */
export function liveAnswers(current: () => Parsing | undefined, log: Log) {
  const copies = new WeakMap<object, { batch: SpanBatch; untilMs: number }>();
  const failed = new WeakSet<object>();
  return {
    published(): Publication {
      const [tracker, nowMs] = [current()?.tracker, Date.now()];
      const published: Publication = { runs: [], commands: [] };
      for (const each of tracker?.runs.values() ?? []) {
        try {
          tracker?.addTo(published, each, nowMs);
        } catch (error) {
          if (!failed.has(each.run)) log.error(`Cannot show run ${each.run.id}: ${messageOf(error)}`);
          failed.add(each.run);
        }
      }
      return published;
    },
    async unsent(runId: string): Promise<SpanBatch | undefined> {
      const parsing = current();
      const tracked = parsing?.tracker.runs.get(runId);
      if (!parsing || !tracked) return undefined;
      let copy = copies.get(tracked.run);
      if (!copy || Date.now() >= copy.untilMs) {
        const { batch, keptMs } = unsentOf(tracked);
        copy = { batch, untilMs: Date.now() + keptMs };
        copies.set(tracked.run, copy);
      }
      // The spans that are no longer among these have to be in history.
      await parsing.stored;
      return copy.batch;
    },
    graph(runId: string): string {
      const tracked = current()?.tracker.runs.get(runId);
      return tracked ? describeGraph(tracked) : "null";
    },
  };
}
