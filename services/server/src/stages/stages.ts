import { once, setMaxListeners } from "node:events";
import { Worker } from "node:worker_threads";
import { messageOf, OutageError, pause } from "@tfwalk/host";
import { inMebibytes } from "@tfwalk/host/disk";
import type { Host } from "@tfwalk/host/host";
import { exposeMetrics } from "@tfwalk/host/readings";
import { TryLater } from "../intake/allowances.ts";
import { LIMITS } from "../intake/limits.ts";
import type { AdmittedRecord, RecordSink } from "../intake/sink.ts";
import type { ServeOptions } from "../options.ts";
import type { Readers } from "../threads/readers.ts";
import { type Ask, answerOnPort, askingOnPort } from "./channel.ts";
import type { MainAnswers, StagesAnswers } from "./worker.ts";

const LOOK_MS = 2000;
const ANSWER_MS = 5000;

const late = () => AbortSignal.timeout(ANSWER_MS);

/**
 * With no Kafka, serve runs the parser's and the exporter's stages itself. Their thread starts only when records are
 * sent, or when some wait that no other serve attends to.
 */
export class Stages implements RecordSink {
  readonly #options: ServeOptions;
  readonly #readers: Readers;
  readonly #host: Host;
  #thread: { ask: Ask<StagesAnswers>; ended: AbortSignal } | undefined;
  #failing: Record<string, boolean> = {};

  constructor(options: ServeOptions, readers: Readers, host: Host) {
    [this.#options, this.#readers, this.#host] = [options, readers, host];
    host.otherMetrics = async () => (await this.#thread?.ask("metrics", [], late()).catch(() => {})) ?? [];
    exposeMetrics(host.meter, {
      tfwalk_dependency_up: () => [
        "dependency",
        Object.fromEntries(Object.entries(this.#failing).map(([name, isFailing]) => [name, Number(!isFailing)])),
      ],
    });
  }

  async append(records: AdmittedRecord[], sender: string): Promise<void> {
    const { ask, ended } = this.#start();
    const isKept = await ask("append", [records, sender], ended).catch((error) => {
      throw new OutageError(messageOf(error));
    });
    if (!isKept) throw new TryLater(429, `A token may have ${inMebibytes(LIMITS.unreadBytes)} of unread records.`);
  }

  /** Until the stop. */
  async run(): Promise<void> {
    const { stop } = this.#host;
    // A look may hang for as long as the database is silent, and the stop does not wait for it.
    void this.#watch();
    if (!stop.aborted) await once(stop, "abort");
    await this.#thread?.ask("stop", [], late()).catch(() => {});
  }

  async #watch(): Promise<void> {
    for (const { stop } = this.#host; !stop.aborted; await pause(LOOK_MS, stop)) {
      try {
        if (this.#thread) this.#failing = await this.#thread.ask("failing", [], late());
        else if (await this.#readers.isUnattended(stop)) this.#start();
      } catch {
        // The maintenance tasks log a history that fails.
      }
    }
  }

  #start() {
    if (this.#host.stop.aborted) throw new Error("This serve is stopping.");
    if (this.#thread) return this.#thread;
    const ended = new AbortController();
    setMaxListeners(0, ended.signal);
    const worker = new Worker(new URL("./stages-worker.js", import.meta.url), { workerData: this.#options });
    worker.on("error", (error) => this.#host.log.error(`The stages' thread failed: ${messageOf(error)}`));
    worker.on("exit", () => {
      this.#thread = undefined;
      ended.abort();
    });
    answerOnPort(worker, { expected: this.#readers.expected } satisfies MainAnswers);
    this.#thread = { ask: askingOnPort(worker), ended: ended.signal };
    return this.#thread;
  }
}
