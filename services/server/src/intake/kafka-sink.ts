import { addAbortListener } from "node:events";
import { Dependency, type Log, OutageError } from "@tfwalk/host";
import { gathering, kafkaSettingsOf, type OutgoingRecord, topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import pTimeout from "p-timeout";
import type { ServeOptions } from "../options.ts";
import type { AdmittedRecord, RecordSink } from "./sink.ts";

/** For an answer, and as long again for each `LENGTH_IN_TIME` characters. */
const ANSWER_MS = 4000;
const LENGTH_IN_TIME = 4 * 1024 * 1024;
/** Smaller requests share a send. A larger one goes by itself, so that they do not wait for it. */
const SHARING_LENGTH = 64 * 1024;

/** Passes records on to the logs topic. A send that is given up may still land, and is then a repeat. */
export class KafkaSink implements RecordSink {
  readonly #topic: string;
  readonly #cluster: Cluster;
  /** Kafka is down, and one request is finding out whether it is back. */
  #trying = false;
  readonly #sendShared = gathering((records: OutgoingRecord[]) => this.#send(records));

  constructor(options: ServeOptions, { log, stop }: { log: Log; stop: AbortSignal }) {
    this.#topic = topicsOf(options.topicPrefix).logs;
    this.#cluster = new Cluster(kafkaSettingsOf(options), [this.#topic], new Dependency("kafka for writing", log));
    addAbortListener(stop, () => this.#cluster.close());
  }

  async append(records: AdmittedRecord[], _: string, onTooLarge?: (record: AdmittedRecord) => void): Promise<void> {
    const { problem } = this.#cluster.health;
    if (problem && this.#trying) throw problem;
    const outgoing = records.map((record) => ({ ...record, topic: this.#topic }));
    const isSmall = records.reduce((sum, { value }) => sum + value.length, 0) < SHARING_LENGTH;
    if (problem) this.#trying = true;
    try {
      const tooLarge = await (isSmall ? this.#sendShared(outgoing) : this.#send(outgoing));
      for (const record of outgoing) if (tooLarge.has(record)) onTooLarge?.(record);
    } finally {
      if (problem) this.#trying = false;
    }
  }

  /** Gives the records that Kafka refused as too large. */
  async #send(records: OutgoingRecord[]): Promise<Set<OutgoingRecord>> {
    const tooLarge = new Set<OutgoingRecord>();
    const length = records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
    const milliseconds = Math.round(ANSWER_MS * (1 + length / LENGTH_IN_TIME));
    await pTimeout(
      this.#cluster.send(records, (record) => tooLarge.add(record)),
      {
        milliseconds,
        fallback: (): never => {
          throw new OutageError(this.#cluster.failed(`no answer for ${Math.round(milliseconds / 1000)} s`).message);
        },
      },
    );
    return tooLarge;
  }
}
