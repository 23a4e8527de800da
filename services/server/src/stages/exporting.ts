// The exporter's stage, on the spans that wait in history. Nothing else waits for it.
import { acknowledgedSink, type Backend } from "@tfwalk/export";
import { messageOf, pause } from "@tfwalk/host";
import { inMebibytes } from "@tfwalk/host/disk";
import type { Sink } from "@tfwalk/model";
import type { WaitingSpans } from "@tfwalk/store/history/waiting";
import { decodeSpansRecord } from "@tfwalk/stream/decode";
import type { Counts } from "./counts.ts";
import type { Term } from "./term.ts";

const BATCH_BYTES = 1024 * 1024;
const MAX_WAITING_BYTES = 512 * 2 ** 20;
const POLL_MS = 500;
const TEND_MS = 5000;

/** SQLite gives a position out again once the table is empty. */
const keyOf = ({ position, receivedMs }: WaitingSpans): string => `${position} ${receivedMs}`;

export class Exporting {
  readonly #term: Term;
  readonly #counts: Counts;
  readonly #sink: Sink;
  #underWay: { spans: WaitingSpans[]; withdrawn: AbortController } | undefined;

  constructor(term: Term, backend: Backend, counts: Counts) {
    [this.#term, this.#counts] = [term, counts];
    this.#sink = acknowledgedSink(backend, async (refusals) => counts.drop(refusals));
    term.signal.addEventListener("abort", () => this.#underWay?.withdrawn.abort());
  }

  /** Until the term is over. */
  async run(): Promise<void> {
    await Promise.all([this.#deliver(), this.#tend()]);
  }

  #oldest(): Promise<WaitingSpans[]> {
    return this.#term.persist(({ waiting }) => waiting.oldestSpans(BATCH_BYTES));
  }

  async #deliver(): Promise<void> {
    for (;;) {
      const [spans, withdrawn] = [await this.#oldest(), new AbortController()];
      this.#term.signal.throwIfAborted();
      this.#underWay = { spans, withdrawn };
      await this.#send(spans, withdrawn.signal);
      this.#underWay = undefined;
      if (!withdrawn.signal.aborted) await this.#term.persist(({ waiting }) => waiting.removeSpans(spans));
      if (spans.length === 0) await pause(POLL_MS, this.#term.signal);
    }
  }

  /** What cannot be encoded costs no other record its place. */
  async #send(spans: WaitingSpans[], signal: AbortSignal): Promise<void> {
    const decoded = spans.map(({ value }) => decodeSpansRecord(value));
    try {
      await this.#sink.add(
        decoded.flatMap((one) => ("record" in one ? one.record : [])),
        signal,
      );
      this.#counts.drop(decoded.flatMap((one) => ("fault" in one ? { reason: one.fault, detail: one.detail } : [])));
    } catch (error) {
      if (signal.aborted) return;
      if (spans.length > 1) for (const one of spans) await this.#send([one], signal);
      else this.#counts.drop([{ reason: "failed", detail: `run ${spans[0]?.runId}: ${messageOf(error)}` }]);
    }
  }

  /** Bounds what waits, and withdraws what has been removed, as by `forget`, while the backend was away. */
  async #tend(): Promise<void> {
    for (;;) {
      const underWay = this.#underWay;
      await pause(TEND_MS, this.#term.signal);
      const count = await this.#term.persist(({ waiting }) => waiting.limitSpans(MAX_WAITING_BYTES));
      const detail = `at most ${inMebibytes(MAX_WAITING_BYTES)} of spans wait for the backend`;
      if (count > 0) this.#counts.drop([{ reason: "expired", detail, count }]);
      if (!underWay || underWay !== this.#underWay) continue;
      const left = new Set((await this.#oldest()).map(keyOf));
      if (underWay.spans.some((one) => !left.has(keyOf(one)))) underWay.withdrawn.abort();
    }
  }
}
