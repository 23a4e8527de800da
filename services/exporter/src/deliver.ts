import { once } from "node:events";
import type { Span, SpanBatch } from "@tfwalk/model";
import { type Sender, type SendOutcome, SPANS_PER_REQUEST } from "@tfwalk/otlp";
import { type Dependency, OutageError, pause } from "@tfwalk/service";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 10_000;

export interface Backend {
  sender: Pick<Sender, "send">;
  /** Its address, without credentials. */
  label: string;
  health: Dependency;
}

export interface Refusal<Source> {
  reason: "refused" | "too_large" | "partly_rejected";
  detail: string;
  /** How many spans are not in the backend. A backend that rejects part of a request does not say which. */
  count: number;
  batches: Source[];
}

type Item<Source> = [Source, Span];

function regroup<Source extends SpanBatch>(items: Item<Source>[]): Source[] {
  const batches = new Map<Source, Span[]>();
  for (const [source, span] of items) {
    if (!batches.has(source)) batches.set(source, []);
    batches.get(source)?.push(span);
  }
  return [...batches].map(([source, spans]) => ({ ...source, spans }));
}

/** Tries until the backend gives an answer that another try would not change. Throws only on the signal. */
async function sendUntilAnswered(
  { sender, label, health }: Backend,
  batches: SpanBatch[],
  signal: AbortSignal,
): Promise<Exclude<SendOutcome, { status: "retry" }>> {
  for (let waitMs = FIRST_RETRY_MS; ; waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS)) {
    signal.throwIfAborted();
    const settled = new AbortController();
    const aborted = once(signal, "abort", { signal: settled.signal }).then(() => Promise.reject(signal.reason));
    const outcome = await Promise.race([sender.send(batches), aborted]).finally(() => settled.abort());
    if (outcome.status !== "retry") {
      health.answered();
      return outcome;
    }
    health.failed(new OutageError(`The backend at ${label} takes no spans (${outcome.reason}). They wait in Kafka.`));
    await pause(waitMs * (0.5 + Math.random() / 2), signal);
  }
}

/** Delivers every span that the backend will take. A request that it will not is halved, down to the spans at fault. */
export async function deliver<Source extends SpanBatch>(
  backend: Backend,
  batches: Source[],
  signal: AbortSignal,
): Promise<Refusal<Source>[]> {
  const refusals: Refusal<Source>[] = [];
  async function request(items: Item<Source>[]): Promise<void> {
    const batches = regroup(items);
    const outcome = await sendUntilAnswered(backend, batches, signal);
    if (outcome.status === "accepted") {
      const detail = outcome.reason ?? "no reason given";
      if (outcome.rejected > 0) refusals.push({ reason: "partly_rejected", detail, count: outcome.rejected, batches });
    } else if (items.length === 1) {
      refusals.push({ reason: outcome.status, detail: outcome.reason, count: 1, batches });
    } else {
      await request(items.slice(0, items.length >> 1));
      await request(items.slice(items.length >> 1));
    }
  }
  const items = batches.flatMap((batch) => batch.spans.map((span): Item<Source> => [batch, span]));
  for (let from = 0; from < items.length; from += SPANS_PER_REQUEST) {
    await request(items.slice(from, from + SPANS_PER_REQUEST));
  }
  return refusals;
}
