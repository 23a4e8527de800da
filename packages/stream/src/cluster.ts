import net from "node:net";
import tls from "node:tls";
import type { Dependency } from "@tfwalk/host";
import kafkajs, {
  type Admin,
  type Consumer,
  type ConsumerConfig,
  type ISocketFactory,
  type Producer,
  type SASLOptions,
} from "kafkajs";
import pRetry from "p-retry";
import "./kafkajs-tuning.ts";
import { type CommitNote, readCommitNote } from "./commit-note.ts";
import { createMissingTopics } from "./create-topics.ts";
import { explain, isSettling, isTooLarge } from "./kafka-errors.ts";
import { type BearerLogin, oauthBearer } from "./oauth-bearer.ts";
import type { OutgoingRecord } from "./topics.ts";

export interface KafkaSettings {
  brokers: string[];
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: "plain" | "scram-sha-256" | "scram-sha-512"; username: string; password: string } | BearerLogin;
  /** For a topic that does not exist yet. */
  partitions: number;
}

export interface PartitionOffsets extends CommitNote {
  /** The oldest record that Kafka still has. */
  low: bigint;
  /** Where the next record will go. */
  high: bigint;
  /** Where the group reads from when it starts. */
  committed?: bigint;
}

/** Before compression, so that a send is under the broker's default limit of 1 MiB whatever it holds. */
const SEND_BYTES = 900_000;
/** kafkajs groups a send's records by partition in quadratic time. */
const SEND_RECORDS = 1000;
const TIMEOUT_MS = 10_000;
const UNTIL_SETTLED = { retries: 12, minTimeout: 50, maxTimeout: 1000 };

/** A Kafka cluster. Each call is one attempt, and tells `health` how it went. */
export class Cluster {
  readonly health: Dependency;
  readonly #settings: KafkaSettings;
  readonly #topics: string[];
  readonly #kafka: InstanceType<typeof kafkajs.Kafka>;
  readonly #admin: Admin;
  readonly #producer: Producer;
  readonly #sockets = new Set<net.Socket>();
  #prepared: Promise<void> | undefined;
  #closed = false;

  /** @param topics those that the caller uses, which are created if they are missing */
  constructor(settings: KafkaSettings, topics: string[], health: Dependency) {
    this.health = health;
    this.#settings = settings;
    this.#topics = topics;
    this.#kafka = new kafkajs.Kafka({
      clientId: "tfwalk",
      brokers: settings.brokers,
      ssl: settings.tls,
      sasl:
        settings.sasl?.mechanism === "oauthbearer"
          ? oauthBearer(settings.sasl)
          : (settings.sasl as SASLOptions | undefined),
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 5000,
      // Enough to try each seed broker. Callers have their own loops, which can be stopped.
      retry: { retries: settings.brokers.length, initialRetryTime: 50, maxRetryTime: 200 },
      socketFactory: (target) => this.#open(target),
    });
    this.#admin = this.#kafka.admin();
    // kafkajs's idempotent mode can lose a batch. Repeats are dropped by event number instead.
    this.#producer = this.#kafka.producer({
      idempotent: false,
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
  }

  /** Checks that Kafka answers. */
  async probe(): Promise<void> {
    await this.#attempt(() => this.#admin.describeCluster());
  }

  /** The number of the topic's partitions, each of whose leaders has answered. It is 0 for a topic that is not listed. */
  partitionsOf(topic: string): Promise<number> {
    return this.#attempt(async () =>
      (await this.#admin.listTopics()).includes(topic) ? (await this.#admin.fetchTopicOffsets(topic)).length : 0,
    );
  }

  /** Resolves once every replica in sync has the records. They keep their order unless calls overlap. */
  async send(records: OutgoingRecord[], onTooLarge: (record: OutgoingRecord) => void): Promise<void> {
    let group: OutgoingRecord[] = [];
    let bytes = 0;
    for (const record of records) {
      const size = Buffer.byteLength(record.value ?? "") + 100;
      if (group.length > 0 && (bytes + size > SEND_BYTES || group.length === SEND_RECORDS)) {
        await this.#attempt(() => this.#produce(group, onTooLarge));
        group = [];
        bytes = 0;
      }
      group.push(record);
      bytes += size;
    }
    if (group.length > 0) await this.#attempt(() => this.#produce(group, onTooLarge));
  }

  offsets(topic: string, groupId: string): Promise<Map<number, PartitionOffsets>> {
    return this.#attempt(async () => {
      const [group] = await this.#admin.fetchOffsets({ groupId, topics: [topic] });
      const commits = new Map(group?.partitions.map((commit) => [commit.partition, commit]));
      const offsets = new Map<number, PartitionOffsets>();
      for (const { partition, low, high } of await this.#admin.fetchTopicOffsets(topic)) {
        const commit = commits.get(partition);
        const committed = commit && BigInt(commit.offset) >= 0n ? BigInt(commit.offset) : undefined;
        offsets.set(partition, {
          low: BigInt(low),
          high: BigInt(high),
          committed,
          ...readCommitNote(commit?.metadata),
        });
      }
      return offsets;
    });
  }

  consumer(config: ConsumerConfig): Consumer {
    return this.#kafka.consumer(config);
  }

  /** Records a failure, and gives it in plain words. */
  failed(error: unknown): Error {
    const problem = explain(error, this.#settings.brokers);
    // The topics may be what is missing.
    this.#prepared = undefined;
    if (!this.#closed) this.health.failed(problem);
    return problem;
  }

  /** Returns at once, even if a broker has stopped answering. Calls under way fail. */
  close(): void {
    this.#closed = true;
    for (const socket of this.#sockets) socket.destroy(new Error("tfwalk is stopping"));
  }

  async #attempt<Result>(call: () => Promise<Result>): Promise<Result> {
    // kafkajs would take minutes to give up on an address that accepts a connection and then says nothing.
    const timeout = setTimeout(() => this.failed(`no answer for ${TIMEOUT_MS / 1000} s`), TIMEOUT_MS).unref();
    try {
      this.#prepared ??= createMissingTopics(this.#admin, this.#topics, this.#settings.partitions);
      await this.#prepared;
      const result = await pRetry(call, { ...UNTIL_SETTLED, shouldRetry: ({ error }) => isSettling(error) });
      this.health.answered();
      return result;
    } catch (error) {
      throw this.failed(error);
    } finally {
      clearTimeout(timeout);
    }
  }

  async #produce(records: OutgoingRecord[], onTooLarge: (record: OutgoingRecord) => void): Promise<void> {
    const topicMessages = this.#topics
      .map((topic) => ({ topic, messages: records.filter((record) => record.topic === topic) }))
      .filter(({ messages }) => messages.length > 0);
    try {
      await this.#producer.connect();
      await this.#producer.sendBatch({ topicMessages, acks: -1, compression: kafkajs.CompressionTypes.GZIP });
    } catch (error) {
      if (!isTooLarge(error)) throw error;
      if (records.length === 1) return records.forEach(onTooLarge);
      await this.#produce(records.slice(0, records.length >> 1), onTooLarge);
      await this.#produce(records.slice(records.length >> 1), onTooLarge);
    }
  }

  #open({ host, port, ssl, onConnect }: Parameters<ISocketFactory>[0]): net.Socket {
    if (this.#closed) throw new Error("tfwalk is stopping");
    const socket = ssl
      ? tls.connect({ host, port, ...(net.isIP(host) ? {} : { servername: host }), ...ssl }, onConnect)
      : net.connect({ host, port }, onConnect);
    socket.setKeepAlive(true, 60_000).setNoDelay(true);
    this.#sockets.add(socket);
    return socket.once("close", () => this.#sockets.delete(socket));
  }
}
