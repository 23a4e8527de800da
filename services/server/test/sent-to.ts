// The intake's admission, a parser's partition and a store, in one process.
import { openHistory } from "@tfwalk/store/history";
import { encodeSpans } from "@tfwalk/stream";
import { DEFAULT_THRESHOLDS } from "@tfwalk/trace/alerts/thresholds";
import { onTestFinished } from "vitest";
import { removeDirectory, temporaryDirectory } from "../../../test/support/server-process.ts";
import { Partition } from "../../parser/src/partition.ts";
import { storeRecords } from "../src/fleet/store-records.ts";
import { admitRequests } from "../src/intake/admit-requests.ts";

export const bodyOf = (lines) => {
  const bytes = Buffer.from(lines.join("\n"));
  return { bytes, gzip: false, unpackedBytes: bytes.length };
};

export async function openStages(database?) {
  const state = temporaryDirectory("intake");
  const history = await openHistory({ state, database });
  onTestFinished(() => history.close().then(() => removeDirectory(state)));
  const partition = new Partition(0n, 0n, { detail: "auto", thresholds: DEFAULT_THRESHOLDS });
  const liveRuns = [];
  const lookups = { history, live: { unfinished: async () => ({ runs: liveRuns, commands: [] }) }, inFleet: true };

  /** As if they came straight through Kafka. */
  async function parse(values) {
    const { next } = partition.state;
    const { outputs, deadLetters } = partition.apply(
      values.map((value, at) => ({
        offset: next + BigInt(at),
        timestampMs: Date.now(),
        key: null,
        value: Buffer.from(value),
      })),
    );
    const spans = outputs.flatMap(({ batch }) => encodeSpans(batch)).map((value) => Buffer.from(value));
    const { fates } = await storeRecords(history, spans);
    return { outputs, deadLetters, spans, unstored: fates.filter((fate) => typeof fate !== "number") };
  }

  async function send(grant, lines) {
    const [verdict] = (await admitRequests(lookups, grant, [bodyOf(lines)])).requests;
    if (verdict.status) return verdict;
    const values = verdict.records.map(({ value }) => value);
    const parsed = await parse(values);
    await history.owners.noteProgress(verdict.progress);
    return { ...parsed, values, reasons: [...new Set(verdict.refused.map(({ reason }) => reason))] };
  }
  const stored = (filter = {}) => history.listRuns(filter, { limit: 5000 });
  return { history, partition, lookups, liveRuns, parse, send, stored };
}
