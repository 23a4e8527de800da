// The estimate in a plan's summary. It is what `tfwalk estimate` gives, unless working it out would hold up the exit.

import { setImmediate } from "node:timers/promises";
import type { Change, PastTimes } from "@tfwalk/analysis/estimate";
import { type ResourceAttributes, type Span, type SpanBatch, shortId, stepFacts } from "@tfwalk/model";
import type { Recording } from "@tfwalk/store/history/record";
import pTimeout from "p-timeout";

/** By then Terraform mostly waits for its providers. */
const READ_AHEAD_AFTER_MS = 300;
/** What a plan's end waits for history. Only so many bytes of spans at a time are made into profiles. */
const AT_THE_END = { ms: 300, bytes: 128 * 1024 };
const AHEAD = { ms: 10_000, bytes: 512 * 1024 };

const loadEstimator = () =>
  Promise.all([
    import("@tfwalk/analysis/estimate"),
    import("@tfwalk/analysis/run"),
    import("@tfwalk/present/estimate/words"),
  ]);

/** An estimate needs only what a plan did apart from its resources. */
const isOverhead = ({ type, attributes }: Span): boolean =>
  type === "vertex"
    ? attributes["terraform.vertex.kind"] === "provider"
    : type !== "rpc" && type !== "http" && !stepFacts(attributes["terraform.step"]).perResource;

/** Rejects once it would cost more than it may. */
async function readPast(history: Recording, resource: ResourceAttributes, most: typeof AHEAD, changes?: Change[]) {
  const { pastTimesFor } = await import("@tfwalk/store/query/past-times");
  const untilMs = performance.now() + most.ms;
  async function profilesOf(ids: string[]) {
    // SQLite never yields, and this thread has a log to read.
    await setImmediate();
    const profiles = performance.now() < untilMs && (await history.profilesWithin(ids, most.bytes));
    if (!profiles) throw new Error("too much to read now");
    return profiles;
  }
  const [project, owner] = [resource["terraform.project"]?.toString(), resource["vcs.owner.name"]?.toString()];
  return pastTimesFor({ listRuns: history.listRuns, profilesOf }, { project, owner }, changes);
}

export class Estimates {
  readonly #spans = new Map<string, Span[]>();
  /** Absent where the process may trace many runs, or applies. */
  #history: (() => Recording | undefined) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #ahead: Promise<PastTimes | undefined> | undefined;

  /** With `history`, it is read while the one plan of this process is still going. */
  constructor(history?: () => Recording | undefined) {
    this.#history = history;
  }

  /** Where the batch ends a plan with changes, gives the way to get the sentences of its estimate. */
  add(batch: SpanBatch): ((history: Recording) => Promise<string[]>) | undefined {
    const spans = this.#spans.get(batch.runId) ?? [];
    this.#spans.set(batch.runId, spans);
    for (const span of batch.spans) if (isOverhead(span)) spans.push(span);
    if (batch.spans.some(({ attributes }) => attributes["terraform.walk"] === "validate")) this.#readAhead(batch);
    const root = batch.spans.find(({ type }) => type === "run" || type === "job");
    if (!root) return undefined;
    this.#spans.delete(batch.runId);
    clearTimeout(this.#timer);
    const hasChanges = root.plan?.some(({ action }) => action);
    const succeeded = ["success", "unknown"].includes(String(root.attributes["terraform.result"]));
    return hasChanges && succeeded ? (history) => this.#estimate(history, { ...batch, spans }) : undefined;
  }

  #readAhead({ resource }: SpanBatch): void {
    const opened = this.#history;
    this.#history = undefined;
    if (!opened) return;
    this.#timer = setTimeout(() => {
      const history = opened();
      this.#ahead = history && readPast(history, resource, AHEAD).catch(() => undefined);
      loadEstimator().catch(() => {});
    }, READ_AHEAD_AFTER_MS).unref();
  }

  async #estimate(history: Recording, batch: SpanBatch): Promise<string[]> {
    const lists = ["apply", "destroy"].map((command) => history.listRuns({ command }, { limit: 1 }));
    if ((await Promise.all(lists)).flat().length === 0) return [];
    const [{ changesIn, estimateApply }, { collectRuns }, { briefSentences, isWorthTelling }] = await loadEstimator();
    const [plan] = await collectRuns([batch]);
    const steps = plan?.span.plan;
    if (!plan || !steps) return [];
    const ahead = this.#ahead;
    this.#ahead = undefined;
    const past = await (ahead
      ? pTimeout(ahead, { milliseconds: AT_THE_END.ms, message: false })
      : readPast(history, batch.resource, AT_THE_END, changesIn(steps)).catch(() => undefined));
    if (!past) return [`too slow to work out now; see "tfwalk estimate ${shortId(plan.id)}"`];
    const estimate = estimateApply(plan, steps, past, plan.parallelism);
    return isWorthTelling(estimate) ? briefSentences(estimate).map(String) : [];
  }
}
