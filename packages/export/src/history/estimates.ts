// The estimate in a plan's summary. It is what `tfwalk estimate` gives, unless working it out would hold up the exit.

import { setImmediate } from "node:timers/promises";
import type { RunProfile } from "@tfwalk/analysis/profile";
import { type ResourceAttributes, type Span, type SpanBatch, shortId, stepFacts, stepsToApply } from "@tfwalk/model";
import { whoseRun } from "@tfwalk/model/expected";
import type { Recording } from "@tfwalk/store/history/record";
import pTimeout from "p-timeout";

/** A plan that is over by then, and has no changes, pays nothing. A longer one mostly waits for its providers. */
const READ_AHEAD_AFTER_MS = 1000;
/** What a plan's end spends on history. Only so many bytes of spans at a time are made into profiles. */
const AT_THE_END = { ms: 300, bytes: 128 * 1024 };
const AHEAD = { ms: 10_000, bytes: 512 * 1024 };
/** Replaying so many steps takes about a fiftieth of the plan's own time, or 50 ms. */
const STEPS = { perMs: 2, least: 6000 };
/** For all of it. On a starved machine, the summary itself must still come before the wrapper's deadline. */
const LONGEST_MS = 3000;

const loadEstimator = () =>
  Promise.all([
    import("@tfwalk/store/query/past-times"),
    import("@tfwalk/analysis/estimate"),
    import("@tfwalk/analysis/run"),
    import("@tfwalk/present/estimate/words"),
  ]);

/** An estimate needs only what a plan did apart from its resources. */
const isOverhead = ({ type, attributes }: Span): boolean =>
  type === "vertex"
    ? attributes["terraform.vertex.kind"] === "provider"
    : type !== "rpc" && type !== "http" && !stepFacts(attributes["terraform.step"]).perResource;

type Read = Map<string, Pick<RunProfile, "applied">>;

/** Its `profilesOf` rejects once it would cost more than it may. What is in `read` is not read again. */
function within(most: typeof AHEAD, history: Recording, read: Read) {
  const untilMs = performance.now() + most.ms;
  async function profilesOf(ids: string[]): Promise<Read> {
    // SQLite never yields, and this thread has a log to read.
    await setImmediate();
    const unread = ids.filter((id) => !read.has(id));
    const profiles = performance.now() < untilMs && (await history.profilesWithin(unread, most.bytes));
    if (!profiles) throw new Error("too much to read now");
    for (const [id, { applied }] of profiles) read.set(id, { applied });
    return read;
  }
  return { listRuns: history.listRuns, profilesOf };
}

async function hasApplies(history: Recording): Promise<boolean> {
  const lists = ["apply", "destroy"].map((command) => history.listRuns({ command }, { limit: 1 }));
  return (await Promise.all(lists)).flat().length > 0;
}

/** Only the project's own, since most plans need no other. */
async function readAhead(history: Recording | undefined, resource: ResourceAttributes, read: Read): Promise<void> {
  if (!history || !(await hasApplies(history))) return;
  const [{ ownTimesFor }] = await loadEstimator();
  await ownTimesFor(within(AHEAD, history, read), whoseRun(resource));
}

async function sentencesOf(history: Recording, batch: SpanBatch, read: Read): Promise<string[]> {
  if (!(await hasApplies(history))) return [];
  const [{ pastTimesFor }, { changesIn, estimateApply, whosePlan }, { collectRuns }, words] = await loadEstimator();
  const [plan] = await collectRuns([batch]);
  const steps = plan?.span.plan;
  if (!plan || !steps) return [];
  const past = await pastTimesFor(within(AT_THE_END, history, read), whosePlan(plan), changesIn(steps));
  const mostSteps = Math.max(STEPS.least, ((plan.span.endUs - plan.span.startUs) / 1000) * STEPS.perMs);
  const estimate = estimateApply(plan, steps, past, plan.parallelism, mostSteps);
  return words.isWorthTelling(estimate) ? words.briefSentences(estimate).map(String) : [];
}

export class Estimates {
  readonly #spans = new Map<string, Span[]>();
  /** Absent where the process may trace many runs, or applies. */
  #history: (() => Recording | undefined) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #read: Read | undefined;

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
    const hasChanges = stepsToApply(root)?.some(({ action }) => action);
    return hasChanges ? (history) => this.#estimate(history, { ...batch, spans }) : undefined;
  }

  #readAhead({ resource }: SpanBatch): void {
    const opened = this.#history;
    this.#history = undefined;
    if (!opened) return;
    const read: Read = new Map();
    this.#read = read;
    this.#timer = setTimeout(() => readAhead(opened(), resource, read).catch(() => {}), READ_AHEAD_AFTER_MS).unref();
  }

  #estimate(history: Recording, batch: SpanBatch): Promise<string[]> {
    const read = this.#read ?? new Map();
    this.#read = undefined;
    return pTimeout(sentencesOf(history, batch, read), { milliseconds: LONGEST_MS }).catch(() => [
      `skipped, to avoid delaying the exit; see "tfwalk estimate ${shortId(batch.runId)}"`,
    ]);
  }
}
