// When a team adds Kafka, what a serve alone had kept goes there first, so that its open runs go on.
import { createNotifier } from "@tfwalk/export/alerts";
import { Dependency, type Log, messageOf, OutageError, pause } from "@tfwalk/host";
import { NoticeOutbox } from "@tfwalk/parser";
import type { Waiting, WaitingRun } from "@tfwalk/store/history/waiting";
import { kafkaSettingsOf, type Topics, topicsOf } from "@tfwalk/stream";
import { decodeLogRecord } from "@tfwalk/stream/decode";
import { Cluster } from "@tfwalk/stream/kafka";
import type { RecordSink } from "../intake/sink.ts";
import type { Sources } from "../sources.ts";

const UNHEARD: Log = { info() {}, warn() {}, error() {} };
const OWNER = "kafka";
const BATCH_BYTES = 1024 * 1024;
const LOOK_MS = 2000;

/** A verdict that a run was given up names an offset, which means nothing in Kafka. Its parser makes its own. */
function isVerdict(value: Buffer): boolean {
  const decoded = decodeLogRecord(value);
  return "record" in decoded && decoded.record.type === "abandon";
}

/** Any replica may hand over any run, and two at once only repeat it. */
export class HandOver implements RecordSink {
  readonly #kafka: RecordSink;
  readonly #sources: Sources;
  readonly #topics: Topics;
  #cluster: Cluster | undefined;
  #outbox: NoticeOutbox | undefined;
  #hasLease = false;

  constructor(kafka: RecordSink, sources: Sources) {
    [this.#kafka, this.#sources, this.#topics] = [kafka, sources, topicsOf(sources.options.topicPrefix)];
  }

  /** During a rolling update, the record before these may have gone to a serve that was still alone. */
  async append(...given: Parameters<RecordSink["append"]>): Promise<void> {
    const { waiting } = await this.#sources.history();
    if (!this.#hasLease) await this.#keepStagesOff(waiting);
    const earlier = await waiting.runsAmong(given[0].map(({ key }) => key));
    for (const run of earlier.values()) await this.#passOn(waiting, run);
    await this.#kafka.append(...given);
  }

  /** Until the signal. */
  async run(stop: AbortSignal): Promise<void> {
    for (let lastFault: string | undefined; !stop.aborted; await pause(LOOK_MS, stop)) {
      try {
        const { waiting } = await this.#sources.history();
        await this.#keepStagesOff(waiting);
        await this.#sendNotices(waiting);
        await this.#passOnSpans(waiting);
        // One that was given up is passed on only if it comes back.
        for (const run of await waiting.activeRuns()) await this.#passOn(waiting, run);
      } catch (error) {
        const isNews = !(error instanceof OutageError) && messageOf(error) !== lastFault;
        if (isNews) this.#sources.log.warn(`Cannot pass waiting runs on to Kafka: ${messageOf(error)}`);
        lastFault = messageOf(error);
      }
    }
  }

  /** A serve that is still alone would find a gap in each run of which Kafka has a part. */
  async #keepStagesOff(waiting: Waiting): Promise<void> {
    await waiting.holdLease(OWNER, { byForce: true });
    this.#hasLease = true;
  }

  async #passOn(waiting: Waiting, run: WaitingRun): Promise<void> {
    const { run_id: runId, sender, next } = run;
    for (let from = run.kept_from; from < next; from += BATCH_BYTES) {
      const records = await waiting.records([{ runId, from, to: Math.min(next, from + BATCH_BYTES) }]);
      const events = records.flatMap(({ value }) => (isVerdict(value) ? [] : { key: runId, value: value.toString() }));
      if (events.length > 0) await this.#kafka.append(events, sender);
      if (next > BATCH_BYTES) await this.#keepStagesOff(waiting);
    }
    await waiting.removeLogs([run]);
  }

  async #passOnSpans(waiting: Waiting): Promise<void> {
    const { options, log } = this.#sources;
    const topic = this.#topics.spans;
    for (
      let spans = await waiting.oldestSpans(BATCH_BYTES);
      spans.length > 0;
      spans = await waiting.oldestSpans(BATCH_BYTES)
    ) {
      this.#cluster ??= new Cluster(kafkaSettingsOf(options), [topic], new Dependency("kafka", UNHEARD));
      await this.#cluster.send(
        spans.map(({ runId: key, value }) => ({ topic, key, value })),
        () => log.error(`Kafka refused a record as too large. Raise max.message.bytes of ${topic}.`),
      );
      await waiting.removeSpans(spans);
      await this.#keepStagesOff(waiting);
    }
  }

  async #sendNotices(waiting: Waiting): Promise<void> {
    const { options, log, history } = this.#sources;
    const notices = await waiting.notices();
    if (notices.size === 0) return;
    const erase = async (_: number, names: string[]) => (await history()).waiting.removeNotices(names);
    this.#outbox ??= new NoticeOutbox(
      createNotifier(options, (line) => log.warn(line)),
      { erase },
      log,
    );
    this.#outbox.assign([0]);
    this.#outbox.send(0, notices);
    await this.#outbox.tidy();
  }
}
