import { addAbortListener, EventEmitter, once } from "node:events";
import { type Log, messageOf, pause, RefusedError } from "@tfwalk/host";
import { reasonOf } from "@tfwalk/host/terminal";
import type { RunDestination, RunEvents } from "@tfwalk/log";
import type { RunOrigin } from "@tfwalk/model";
import { encodeEvents, gathering } from "@tfwalk/stream";
import pRetry from "p-retry";
import pTimeout from "p-timeout";
import QuickLRU from "quick-lru";
import type { KeyedRecord, Outbox } from "./outbox.ts";
import { BusyError, OnlyReadsError, type Refusal, TokenRefusedError, type Transport } from "./transport.ts";

/** Past this, `send` waits, and the log itself holds what is not yet read. */
const OUTBOX_LIMIT_BYTES = 512 * 1024 * 1024;
/** What may wait while the token is refused, in case that is the server's mistake. */
const REFUSED_LIMIT_BYTES = 16 * 1024 * 1024;
const SHIPMENT_BYTES = 2 * 1024 * 1024;
const BACK_OFF = { retries: Number.POSITIVE_INFINITY, minTimeout: 250, maxTimeout: 1000 };
const FIRST_ANSWER_MS = 3000;
const PROBE_MS = 10_000;
const SAVE_AGAIN_MS = 1000;
const WARN_AGAIN_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface ShipperLimits {
  outboxBytes?: number;
  /** What `send` may leave in memory when the disk is full. None, for a sender whose position then moves. */
  unsavedBytes?: number;
  /** While the token is refused, `send` waits and nothing is dropped: the logs keep their events for the next token. */
  waitsForToken?: boolean;
}

/** Puts events in the outbox, and moves them from there to the fleet in the background. Calls to `send` may overlap. */
export class Shipper implements RunDestination {
  readonly outbox: Outbox;
  readonly transport: Transport;
  readonly stats = { bytesOut: 0, dropped: { too_large: 0, unreadable: 0, refused: 0, expired: 0 } };
  /** Why the last attempt failed, if it did. */
  failure: Error | undefined;
  /** Once it is set, nothing is kept or sent. */
  onlyReads: OnlyReadsError | undefined;
  hasBeenAccepted = false;
  readonly #log: Log;
  readonly #toldRefusals = new QuickLRU<string, true>({ maxSize: 1000 });
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #stop = new AbortController();
  readonly #shipping: Promise<void>;
  /** Many files share one flush to disk. */
  readonly #write = gathering<KeyedRecord>(async (records) => {
    await this.outbox.add(records);
    this.#warnOfDisk();
    this.#changes.emit("change");
  });
  #written: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;
  #limits: Required<ShipperLimits>;
  #timeoutMs = Number.POSITIVE_INFINITY;
  #movedAtMs = 0;
  /** How many records of the oldest segment have been taken. */
  #taken = 0;
  #nextSendAtMs = 0;
  #flushes = 0;
  #warnedAtMs = Number.NEGATIVE_INFINITY;

  constructor(transport: Transport, outbox: Outbox, log: Log, limits: ShipperLimits = {}) {
    this.outbox = outbox;
    this.transport = transport;
    this.#log = log;
    const { outboxBytes = OUTBOX_LIMIT_BYTES, unsavedBytes = 0, waitsForToken = false } = limits;
    this.#limits = { outboxBytes, unsavedBytes, waitsForToken };
    this.#shipping = this.#keepShipping();
  }

  /** Events have nowhere to go: neither the disk nor the fleet takes them. */
  get stuck(): boolean {
    return Boolean(this.outbox.fault && this.outbox.unsavedBytes > 0 && this.transport.health.problem);
  }

  get isRefused(): boolean {
    return this.transport.health.problem instanceof TokenRefusedError;
  }

  /** Nothing waits, and nothing was lost that could have been sent. */
  get complete(): boolean {
    const { too_large, unreadable, refused } = this.stats.dropped;
    return this.outbox.bytes + too_large + unreadable + refused === 0 && !this.isRefused;
  }

  async send(batches: RunEvents[], origin: RunOrigin): Promise<void> {
    // A heartbeat is worth nothing later.
    const isNews = ({ events, silentMs }: RunEvents): boolean =>
      events.length > 0 || (origin.job !== undefined && silentMs === undefined);
    const worthKeeping = this.transport.health.problem ? batches.filter(isNews) : batches;
    if (worthKeeping.length === 0) return;
    await this.#untilRoom();
    if (this.onlyReads) return;
    this.#written = this.#write(
      worthKeeping.flatMap((batch) => encodeEvents(batch, origin).map((value) => ({ key: batch.runId, value }))),
    );
    await this.#written;
    await this.#untilSafe();
  }

  /**
   * For when the log is about to go away: lets every `send` through from now on. With a timeout, one that the disk
   * refuses still waits for the fleet, and fails once that has taken nothing for that long.
   */
  liftLimits(timeoutMs?: number): void {
    this.#limits.outboxBytes = Number.POSITIVE_INFINITY;
    if (timeoutMs === undefined) this.#limits.unsavedBytes = Number.POSITIVE_INFINITY;
    else this.#timeoutMs = timeoutMs;
    this.#movedAtMs = Date.now();
    this.#changes.emit("change");
  }

  /** Waits until the first attempt has had its answer, or the time is up. */
  async firstAttempt(hurry?: AbortSignal): Promise<void> {
    await this.#until(() => this.hasBeenAccepted || this.failure !== undefined, FIRST_ANSWER_MS, hurry);
  }

  /** Waits until the outbox is empty, the time is up, or waiting cannot help. */
  async flush(waitMs: number, hurry?: AbortSignal): Promise<void> {
    await this.#written.catch(() => {});
    const isHopeless = (): boolean => Boolean(this.onlyReads) || this.transport.health.problem instanceof RefusedError;
    this.#flushes++;
    this.#changes.emit("change");
    await this.#until(() => this.outbox.bytes === 0 || isHopeless(), waitMs, hurry);
    this.#flushes--;
  }

  /** Flushes for as long as something is taken in each such time. */
  async drain(waitMs: number): Promise<void> {
    for (let before = Number.POSITIVE_INFINITY; this.outbox.bytes > 0 && this.outbox.bytes < before; ) {
      before = this.outbox.bytes;
      await this.flush(waitMs);
    }
  }

  close(waitMs: number): Promise<void> {
    this.#closed ??= (async () => {
      await this.flush(waitMs);
      this.#stop.abort();
      this.transport.close();
      await this.#shipping;
      if (this.#isInVain(0)) await this.#discard();
      await this.outbox.save();
    })();
    return this.#closed;
  }

  async #until(isDone: () => boolean, waitMs: number, hurry?: AbortSignal): Promise<void> {
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), Math.min(Math.max(0, waitMs), LONGEST_TIMER_MS));
    const hurrying = hurry && addAbortListener(hurry, () => over.abort());
    const { signal } = over;
    while (!isDone() && !signal.aborted) await once(this.#changes, "change", { signal }).catch(() => {});
    clearTimeout(timer);
    hurrying?.[Symbol.dispose]();
  }

  async #untilRoom(): Promise<void> {
    const isHeld = (): boolean => this.#limits.waitsForToken && (this.isRefused || this.onlyReads !== undefined);
    while (this.outbox.bytes >= this.#limits.outboxBytes || isHeld()) {
      if (isHeld() && Number.isFinite(this.#timeoutMs)) {
        throw new Error("Run this again with a token that may send; the logs hold the rest.");
      }
      await once(this.#changes, "change");
    }
  }

  #isInVain(fromBytes: number): boolean {
    if (this.onlyReads) return true;
    return this.isRefused && !this.#limits.waitsForToken && this.outbox.bytes >= fromBytes;
  }

  async #discard(): Promise<void> {
    const records = await this.outbox.drop();
    this.#taken = 0;
    if (!this.onlyReads) this.stats.dropped.refused += records;
    this.outbox.removeIfEmpty();
  }

  async #untilSafe(): Promise<void> {
    const startMs = Date.now();
    while (this.outbox.unsavedBytes > this.#limits.unsavedBytes && !this.onlyReads) {
      if (Date.now() - Math.max(startMs, this.#movedAtMs) > this.#timeoutMs) {
        const disk = `${this.outbox.directory} cannot keep them: ${reasonOf(this.outbox.fault)}`;
        const remedy = "Fix either problem and run this again; the logs hold the rest.";
        throw new Error(`${this.transport.name} takes no events, and ${disk}. ${remedy}`);
      }
      await this.#changeWithin(SAVE_AGAIN_MS);
      await this.outbox.save();
    }
  }

  async #changeWithin(milliseconds: number): Promise<void> {
    const over = new AbortController();
    const change = once(this.#changes, "change", { signal: over.signal });
    await pTimeout(change, { milliseconds, message: false, signal: this.#stop.signal }).catch(() => {});
    change.catch(() => {});
    over.abort();
  }

  #warnOfDisk(): void {
    const { fault, directory } = this.outbox;
    if (!fault || this.onlyReads || Date.now() - this.#warnedAtMs < WARN_AGAIN_MS) return;
    this.#warnedAtMs = Date.now();
    this.#log.warn(
      `Cannot keep events in ${directory}: ${reasonOf(fault)}. They go straight to ${this.transport.name}, or wait for it.`,
    );
  }

  async #keepShipping(): Promise<void> {
    const { signal } = this.#stop;
    const attempt = async (): Promise<void> => {
      await (this.outbox.bytes > 0 ? this.#shipOldest() : this.transport.probe());
      this.hasBeenAccepted = true;
      this.failure = undefined;
    };
    const isUrgent = (): boolean =>
      Date.now() >= this.#nextSendAtMs ||
      this.#flushes > 0 ||
      this.outbox.bytes >= SHIPMENT_BYTES ||
      this.outbox.fault !== undefined;
    const retrying = {
      ...BACK_OFF,
      signal,
      onFailedAttempt: ({ error }: { error: Error }) => this.#afterFailure(error),
      shouldRetry: () => !this.onlyReads,
    };
    while (!signal.aborted && !this.onlyReads) {
      // p-retry gives up on a TypeError, which must not become a busy loop.
      await pRetry(attempt, retrying).catch(() => pause(BACK_OFF.maxTimeout, signal));
      this.#changes.emit("change");
      await this.#until(() => this.outbox.bytes > 0, PROBE_MS, signal);
      await this.#until(isUrgent, this.#nextSendAtMs - Date.now(), signal);
    }
  }

  /** Ends when the next attempt may be made. */
  async #afterFailure(error: Error): Promise<void> {
    const { signal } = this.#stop;
    const { health } = this.transport;
    if (signal.aborted) return;
    const wasBusy = this.failure instanceof BusyError;
    this.failure = error;
    if (error instanceof OnlyReadsError) {
      this.onlyReads = error;
      if (health.problem && this.#limits.waitsForToken) this.#log.error(`Reading has stopped: ${error.message}.`);
    } else if (error instanceof BusyError) {
      if (!wasBusy) this.#log.info(`${error.message}. Events wait in the outbox.`);
    } else if (!health.problem) {
      health.failed(new Error(`Cannot read ${this.outbox.directory}: ${messageOf(error)}`));
    }
    if (this.#isInVain(REFUSED_LIMIT_BYTES)) await this.#discard().catch(() => {});
    this.#changes.emit("change");
    if (error instanceof BusyError) await pause(error.untilMs - Date.now(), signal);
    if (error instanceof TokenRefusedError) await pause(PROBE_MS, signal);
  }

  #noteRefusal({ kind, records, message }: Refusal): void {
    this.stats.dropped[kind] += records;
    if (!this.#toldRefusals.get(message)) this.#log.error(message);
    this.#toldRefusals.set(message, true);
  }

  async #shipOldest(): Promise<void> {
    const [startMs, waiting] = [Date.now(), this.outbox.segments.length];
    const segments = this.outbox.oldest(SHIPMENT_BYTES);
    const contents: KeyedRecord[][] = [];
    for (const segment of segments) {
      const content = await this.outbox.read(segment);
      contents.push(content ?? []);
      if (content) continue;
      this.stats.dropped.unreadable++;
      this.#log.error(`Set aside ${segment.name} in ${this.outbox.directory}: it is damaged or from a later tfwalk.`);
    }
    // Another process may have shipped the oldest since.
    const takenBefore = Math.min(this.#taken, contents[0]?.length ?? 0);
    const records = contents.flat().slice(takenBefore);
    this.#taken = takenBefore + (await this.transport.send(records, (refusal) => this.#noteRefusal(refusal)));
    let whole = 0;
    for (const { length } of contents) {
      if (length > this.#taken) break;
      this.#taken -= length;
      this.stats.bytesOut += segments[whole++]?.bytes ?? 0;
    }
    await this.outbox.remove(whole);
    this.#nextSendAtMs = whole < waiting ? 0 : startMs + (this.transport.paceMs ?? 0);
    this.#movedAtMs = Date.now();
  }
}
