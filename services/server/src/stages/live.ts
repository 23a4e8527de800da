import type { Span } from "@tfwalk/model";
import type { LiveSource } from "@tfwalk/model/live-view";
import { joinSpans, viewOf, withoutHolder } from "@tfwalk/store/live";
import { askingOnSocket, type SocketKey } from "./channel.ts";
import type { liveAnswers } from "./live-answers.ts";

/** The stages' thread may be storing a large run. */
const ANSWER_MS = 10_000;
/** To describe every run costs the stages' thread more than a turn, and the intake asks for each run that begins. */
const RECENT_MS = 1000;

const late = () => AbortSignal.timeout(ANSWER_MS);

/** Adds the runs that are sent to this serve. `sentSpans` gives those spans of one that history has. */
export function withSentRuns(
  own: LiveSource,
  key: SocketKey,
  sentSpans: (runId: string) => Promise<Span[]>,
): LiveSource {
  const ask = askingOnSocket<ReturnType<typeof liveAnswers>>(key);
  const publish = () => ask("published", [], late());
  let recent: { publication: ReturnType<typeof publish>; atMs: number } | undefined;
  function recentlyPublished() {
    const nowMs = performance.now();
    if (!recent || nowMs - recent.atMs > RECENT_MS) recent = { publication: publish(), atMs: nowMs };
    return recent.publication;
  }
  return {
    async runs() {
      const [runs, published] = await Promise.all([own.runs(), publish()]);
      return published?.runs.length ? viewOf([...published.runs, ...runs.map(withoutHolder)]) : runs;
    },
    async unfinished(options) {
      const publication = options.fresh ? publish() : recentlyPublished();
      const [unfinished, published] = await Promise.all([own.unfinished(options), publication]);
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
