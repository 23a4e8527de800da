import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Span, SpanBatch } from "@tfwalk/model";
import { type Sender, SPANS_PER_REQUEST } from "./sender.ts";

export const MAX_WAITING_SPANS = 50_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

interface Waiting {
  batch: Omit<SpanBatch, "spans">;
  span: Span;
  onLost: () => void;
}

/** Sends spans in the background, in order, one request at a time. Adding never waits. */
export class Delivery {
  /** Why the latest request failed, until one succeeds. */
  failure: string | undefined;
  /** How many spans will never be sent, and why the latest of them will not. */
  lost: { count: number; reason: string } | undefined;

  #waiting: Waiting[] = [];
  #requestSize = SPANS_PER_REQUEST;
  #sending = false;
  readonly #sender: Promise<Sender>;
  readonly #progress = new EventEmitter();
  readonly #stopped = new AbortController();

  constructor(sender: Promise<Sender>) {
    this.#sender = sender;
    // Reported by the first request.
    sender.catch(() => {});
  }

  get backlog(): number {
    return this.#waiting.length;
  }

  /** `onLost` is called, perhaps many times, if any of these spans is given up. */
  add({ spans, ...batch }: SpanBatch, onLost: () => void): void {
    for (const span of spans) {
      if (span.folded) continue;
      const item = { batch, span, onLost };
      if (this.backlog < MAX_WAITING_SPANS && !this.#stopped.signal.aborted) this.#waiting.push(item);
      else this.#lose([item], this.lost?.reason ?? this.failure ?? "it cannot keep up");
    }
    if (!this.#sending) void this.#sendAll();
  }

  /** Whether the backlog fell to `size` before the signal. */
  async drainTo(size: number, signal: AbortSignal): Promise<boolean> {
    while (this.backlog > size && !signal.aborted) await once(this.#progress, "sent", { signal }).catch(() => {});
    return this.backlog <= size;
  }

  /** Gives up what is waiting, and all that is added later. A request in flight is not awaited: it may never end. */
  stop(): void {
    this.#stopped.abort();
    this.#lose(this.#waiting.splice(0), this.failure ?? "no connection or no answer");
  }

  #lose(items: Waiting[], reason: string, count = items.length): void {
    if (count === 0) return;
    this.lost = { count: (this.lost?.count ?? 0) + count, reason };
    for (const item of items) item.onLost();
  }

  async #sendAll(): Promise<void> {
    this.#sending = true;
    const { signal } = this.#stopped;
    let retryMs = FIRST_RETRY_MS;
    while (this.backlog > 0) {
      const items = this.#waiting.slice(0, this.#requestSize);
      const outcome = await this.#sender
        .then((sender) => sender.send(batchesOf(items)))
        .catch((error: Error) => ({ status: "refused" as const, reason: error.message }));
      if (signal.aborted) break;

      if (outcome.status === "retry") {
        this.failure = outcome.reason;
        await sleep(retryMs, undefined, { signal }).catch(() => {});
        retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
      } else if (outcome.status === "too_large" && items.length > 1) {
        this.#requestSize = Math.ceil(items.length / 2);
      } else {
        const count = outcome.status === "accepted" ? outcome.rejected : items.length;
        this.#lose(items, outcome.reason ?? "it rejected them", count);
        this.#waiting.splice(0, items.length);
        this.failure = undefined;
        retryMs = FIRST_RETRY_MS;
        this.#progress.emit("sent");
      }
    }
    this.#sending = false;
  }
}

function batchesOf(items: Waiting[]): SpanBatch[] {
  const batches = new Map<Waiting["batch"], SpanBatch>();
  for (const { batch, span } of items) {
    if (!batches.has(batch)) batches.set(batch, { ...batch, spans: [] });
    batches.get(batch)?.spans.push(span);
  }
  return [...batches.values()];
}
