import type { Span } from "@tfwalk/model";
import type { LiveSource } from "@tfwalk/model/live-view";
import { joinSpans, viewOf, withoutHolder } from "@tfwalk/store/live";
import { askingOnSocket, type SocketKey } from "./channel.ts";
import type { liveAnswers } from "./live-answers.ts";

/** The stages' thread may be storing a large run. */
const ANSWER_MS = 10_000;

const late = () => AbortSignal.timeout(ANSWER_MS);

/** Adds the runs that are sent to this serve. `sentSpans` gives those spans of one that history has. */
export function withSentRuns(
  own: LiveSource,
  key: SocketKey,
  sentSpans: (runId: string) => Promise<Span[]>,
): LiveSource {
  const ask = askingOnSocket<ReturnType<typeof liveAnswers>>(key);
  return {
    async runs() {
      const [runs, published] = await Promise.all([own.runs(), ask("published", [], late())]);
      return published?.runs.length ? viewOf([...published.runs, ...runs.map(withoutHolder)]) : runs;
    },
    async unfinished(options) {
      const [unfinished, published] = await Promise.all([own.unfinished(options), ask("published", [], late())]);
      if (!published) return unfinished;
      const others = unfinished.runs.filter(({ id }) => !published.runs.some((run) => run.id === id));
      return { commands: [...unfinished.commands, ...published.commands], runs: [...published.runs, ...others] };
    },
    async spansOf(id) {
      const unsent = await ask("unsent", [id], late());
      return (unsent && joinSpans(await sentSpans(id), unsent)) ?? own.spansOf(id);
    },
    graphOf: async (id) => JSON.parse((await ask("graph", [id], late())) ?? "null") ?? own.graphOf(id),
    close: () => own.close(),
  };
}
