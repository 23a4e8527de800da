import { EventEmitter, once } from "node:events";
import type { RunOrigin } from "@tfwalk/model";
import { type Log, messageOf, pause, RefusedError } from "@tfwalk/service";
import { type Cluster, encodeEvents, gathering } from "@tfwalk/stream";
import type { RunDestination, RunEvents } from "@tfwalk/tflog";
import type { KeyedRecord, Outbox } from "./outbox.ts";

/** Past this, `send` waits, and the log itself holds what is not yet read. */
export const OUTBOX_LIMIT_BYTES = 512 * 1024 * 1024;
const SHIPMENT_BYTES = 2 * 1024 * 1024;
const RETRY_MS = 1000;
const PROBE_MS = 10_000;

/** Puts events in the outbox, and moves them from there to Kafka in the background. Calls to `send` may overlap. */
export class Shipper implements RunDestination {
  readonly outbox: Outbox;
  readonly stats = { bytesOut: 0, dropped: { too_large: 0, unreadable: 0 } };
  readonly #cluster: Cluster;
  readonly #topic: string;
  readonly #log: Log;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #stop = new AbortController();
  readonly #shipping: Promise<void>;
  /** Many files share one flush to disk. */
  readonly #write = gathering<KeyedRecord>(async (records) => {
    await this.outbox.add(records);
    this.#changes.emit("change");
  });
  #written: Promise<void> = Promise.resolve();
  #closed: Promise<void> | undefined;
  #limitBytes: number;

  constructor(cluster: Cluster, topic: string, outbox: Outbox, log: Log, limitBytes = OUTBOX_LIMIT_BYTES) {
    this.outbox = outbox;
    this.#cluster = cluster;
    this.#topic = topic;
    this.#log = log;
    this.#limitBytes = limitBytes;
    this.#shipping = this.#keepShipping();
  }

  async send(batches: RunEvents[], origin: RunOrigin): Promise<void> {
    // A heartbeat is worth nothing later.
    const worthKeeping = this.#cluster.health.problem ? batches.filter(({ events }) => events.length > 0) : batches;
    if (worthKeeping.length === 0) return;
    while (this.outbox.bytes >= this.#limitBytes) await once(this.#changes, "change");
    this.#written = this.#write(
      worthKeeping.flatMap((batch) => encodeEvents(batch, origin).map((value) => ({ key: batch.runId, value }))),
    );
    await this.#written;
  }

  /** Lets every `send` through from now on, for when the log is about to go away. */
  liftLimit(): void {
    this.#limitBytes = Number.POSITIVE_INFINITY;
    this.#changes.emit("change");
  }

  /** Waits until the outbox is empty, the time is up, or Kafka has refused the login. */
  async flush(waitMs: number): Promise<void> {
    await this.#written.catch(() => {});
    const signal = AbortSignal.timeout(Math.max(0, Math.ceil(waitMs)));
    while (this.outbox.bytes > 0 && !signal.aborted && !(this.#cluster.health.problem instanceof RefusedError)) {
      await once(this.#changes, "change", { signal }).catch(() => {});
    }
  }

  close(waitMs: number): Promise<void> {
    this.#closed ??= (async () => {
      this.liftLimit();
      await this.flush(waitMs);
      this.#stop.abort();
      this.#cluster.close();
      await this.#shipping;
    })();
    return this.#closed;
  }

  async #keepShipping(): Promise<void> {
    const { signal } = this.#stop;
    while (!signal.aborted) {
      try {
        if (this.outbox.bytes > 0) await this.#shipOldest();
        else await this.#cluster.probe();
        this.#changes.emit("change");
        if (this.outbox.bytes === 0) await this.#idle();
      } catch (error) {
        if (!signal.aborted && !this.#cluster.health.problem) {
          this.#cluster.health.failed(new Error(`Cannot read ${this.outbox.directory}: ${messageOf(error)}`));
        }
        this.#changes.emit("change");
        await pause(RETRY_MS, signal);
      }
    }
  }

  async #idle(): Promise<void> {
    const woken = new AbortController();
    const wake = (): void => woken.abort();
    this.#changes.once("change", wake);
    this.#stop.signal.addEventListener("abort", wake);
    if (!this.#stop.signal.aborted) await pause(PROBE_MS, woken.signal);
    this.#changes.off("change", wake);
    this.#stop.signal.removeEventListener("abort", wake);
  }

  async #shipOldest(): Promise<void> {
    const segments = this.outbox.oldest(SHIPMENT_BYTES);
    const records: KeyedRecord[][] = [];
    for (const segment of segments) {
      const content = await this.outbox.read(segment);
      if (content) {
        records.push(content);
      } else {
        this.stats.dropped.unreadable++;
        this.#log.error(`Set aside ${segment.name} in ${this.outbox.directory}: it is damaged or from a later tfwalk.`);
      }
    }
    await this.#cluster.send(
      records.flat().map((record) => ({ topic: this.#topic, ...record })),
      ({ key }) => {
        this.stats.dropped.too_large++;
        this.#log.error(`Kafka refused a record of run ${key} as too large. Raise the topic's max.message.bytes.`);
      },
    );
    for (const { bytes } of segments) this.stats.bytesOut += bytes;
    await this.outbox.remove(segments.length);
  }
}
