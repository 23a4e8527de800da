import { LogReader } from "@tfwalk/log";
import { encodeAbandon, encodeEvents, encodeExpected } from "@tfwalk/stream";
import { DEFAULT_THRESHOLDS } from "@tfwalk/trace/alerts/thresholds";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { tinyLog } from "../../../test/support/tiny-log.ts";
import { readCheckpoint } from "../src/checkpoint.ts";
import { MAX_OPEN_RUNS, Partition } from "../src/partition.ts";
import { ABANDONED_KEPT_MS, MAX_ABANDONED_RUNS, Silences, waitedTooLong } from "../src/silence.ts";

const settings = { detail: "full", thresholds: DEFAULT_THRESHOLDS };
const origin = { context: { resource: { "host.name": "runner" } }, writtenAtMs: 1000 };

/** The values of one run's records: its start, one for each resource, and its end. */
function runOf(source, resources, { nameOf = (index) => `r${index}`, atOnce = false } = {}) {
  const [log, reader] = [tinyLog(), new LogReader({ source })];
  const parts = [log.start(), ...Array.from({ length: resources }, (_, index) => log.resource(nameOf(index)))];
  const pieces = atOnce ? [parts.join("")] : parts;
  const batches = [...pieces.flatMap((piece) => reader.push(Buffer.from(piece))), ...reader.finish()];
  return batches.flatMap((batch) => encodeEvents(batch, origin));
}
const runIdOf = (value) => JSON.parse(value).runId;
const topicOf = (values) =>
  values.map((value, offset) => ({
    offset: BigInt(offset),
    timestampMs: 1000,
    key: null,
    value: value === null ? null : Buffer.from(value),
  }));
const spansOf = ({ outputs }) => outputs.flatMap(({ batch }) => batch.spans);
const reasonsOf = ({ deadLetters }) => deadLetters.map(({ reason }) => reason);
const outcomeOf = (values) => new Partition(0n, 0n, settings).apply(topicOf(values));
const resultOf = (outcome) => spansOf(outcome).find(({ type }) => type === "run")?.attributes["terraform.result"];

function store(hash, { afresh, fields }) {
  if (afresh) hash.clear();
  for (const [field, value] of fields) value === "" ? hash.delete(field) : hash.set(field, value);
}

describe("Partition", () => {
  it("gives each span once, wherever it is checkpointed, restored or rebuilt", () => {
    const [a, b, c] = [runOf("a", 6), runOf("b", 9), runOf("c", 4)];
    const topic = topicOf([...a.slice(0, 4), ...b.slice(0, 5), ...a.slice(2), ...c, ...b.slice(5), ...c]);
    const expected = spansOf(new Partition(0n, 0n, settings).apply(topic));
    expect(expected.filter(({ type }) => type === "vertex")).toHaveLength(19);

    const step = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.constantFrom("go on", "restore", "wipe"));
    fc.assert(
      fc.property(fc.infiniteStream(step), (steps) => {
        const [hash, spans] = [new Map(), []];
        let partition = new Partition(0n, 0n, settings);
        for (let wipes = 0; partition.state.next < topic.length; ) {
          const [size, then] = steps.next().value;
          const from = Number(partition.state.next);
          const outcome = partition.apply(topic.slice(from, from + size));
          expect(reasonsOf(outcome)).toEqual([]);
          spans.push(...spansOf(outcome));
          store(hash, partition.takeChanges());
          // A wipe also forgets which runs have ended, so it stays clear of the whole repeat at the end.
          const wipe = then === "wipe" && partition.handled < topic.length - c.length && wipes++ < 5;
          if (wipe) partition = new Partition(partition.rebuildFrom, partition.handled, settings);
          else if (then === "restore") partition = new Partition(readCheckpoint(hash), partition.handled, settings);
        }
        expect(spans).toEqual(expected);
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  it("writes bytes in proportion to what it reads, and leaves nothing of a run that has ended", () => {
    const bytesPerByte = (resources) => {
      const [partition, hash] = [new Partition(0n, 0n, settings), new Map()];
      let [read, written] = [0, 0];
      for (const record of topicOf(runOf("a", resources))) {
        partition.apply([record]);
        const changes = partition.takeChanges();
        store(hash, changes);
        read += record.value.length;
        for (const value of changes.fields.values()) written += value.length;
      }
      expect([...hash.keys()].map((field) => field.split(":")[0]).sort()).toEqual([
        "ended",
        "extra",
        "next",
        "version",
      ]);
      return written / read;
    };
    expect(bytesPerByte(500)).toBeLessThan(4);
    expect(bytesPerByte(5000)).toBeLessThan(4);
  });

  it.each([
    ["unreadable", "not json, and a secret"],
    ["unreadable", null],
    ["unreadable", "null"],
    ["unreadable", '{"version":1,"type":"events"}'],
    ["unreadable", JSON.stringify({ ...JSON.parse(runOf("b", 0)[0]), events: [{ kind: "visit", t: 1, line: 1 }] })],
    ["unreadable", JSON.stringify({ ...JSON.parse(runOf("b", 0)[0]), context: undefined })],
    ["newer_version", '{"version":2}'],
    ["too_large", " ".repeat(9 * 2 ** 20)],
    ["unknown_run", runOf("b", 1)[1]],
  ])("dead-letters a record as %s, and goes on (%#)", (reason, value) => {
    const values = runOf("a", 2);
    const outcome = outcomeOf(values.toSpliced(1, 0, value));
    expect(reasonsOf(outcome)).toEqual([reason]);
    expect(outcome.deadLetters[0].detail).not.toContain("secret");
    expect(spansOf(outcome)).toEqual(spansOf(outcomeOf(values)));
  });

  it("closes a run at a gap, and keeps the records after it", () => {
    const outcome = outcomeOf(runOf("a", 3).toSpliced(2, 1));
    expect(reasonsOf(outcome)).toEqual(["gap", "after_end"]);
    expect(resultOf(outcome)).toBe("incomplete");
  });

  it("abandons a run only if nothing has come since the verdict was reached", () => {
    const [start, first, second] = runOf("a", 2);
    const verdict = encodeAbandon(runIdOf(start), 1n);
    expect(resultOf(outcomeOf([start, first, verdict]))).toBe("incomplete");
    expect(resultOf(outcomeOf([start, first, second, verdict]))).toBeUndefined();
  });

  it("gives the real spans of a run that comes back, wherever it is restored or rebuilt", () => {
    const values = runOf("a", 6);
    const verdict = (after) => encodeAbandon(runIdOf(values[0]), after);
    const topic = topicOf([
      ...values.slice(0, 3),
      verdict(2n),
      verdict(2n),
      values[3],
      verdict(5n),
      ...values.slice(4),
    ]);
    const whole = new Partition(0n, 0n, settings).apply(topic);
    expect([whole.abandoned, reasonsOf(whole)]).toEqual([2, []]);
    const real = spansOf(whole).filter(({ attributes }) => !("terraform.abandoned.events" in attributes));
    expect(real).toEqual(spansOf(outcomeOf(values)));
    for (let cut = 1; cut < topic.length; cut++) {
      const [first, hash, before] = [new Partition(0n, 0n, settings), new Map(), []];
      for (const record of topic.slice(0, cut)) {
        before.push(...spansOf(first.apply([record])));
        store(hash, first.takeChanges());
      }
      for (const start of [readCheckpoint(hash), first.rebuildFrom]) {
        const rest = topic.slice(typeof start === "bigint" ? Number(start) : cut);
        expect([...before, ...spansOf(new Partition(start, first.handled, settings).apply(rest))]).toEqual(
          spansOf(whole),
        );
      }
    }
  });

  it("fires an alert again for a run that comes back still stuck, and resolves that one", () => {
    const [log, reader] = [tinyLog(), new LogReader({ source: "a" })];
    const [begun] = reader.push(Buffer.from(log.start() + log.begin("a")));
    const beat = (silentMs) => ({ runId: begun.runId, first: begun.events.length, events: [], silentMs });
    const rest = [...reader.push(Buffer.from(log.end("a"))), ...reader.finish()];
    const values = [begun, beat(3_600_000), beat(3_700_000), ...rest].flatMap((batch) => encodeEvents(batch, origin));
    const [hash, notices] = [new Map(), []];
    for (const record of topicOf(values.toSpliced(2, 0, encodeAbandon(begun.runId, 1n)))) {
      const partition = new Partition(readCheckpoint(hash) ?? 0n, 0n, settings);
      notices.push(...partition.apply([record]).outputs.flatMap((output) => output.notices));
      store(hash, partition.takeChanges());
    }
    const ids = [...new Set(notices.map(({ alertId }) => alertId))];
    expect(notices.map(({ alertId, status }) => `${ids.indexOf(alertId)} ${status}`)).toEqual([
      "0 firing",
      "0 resolved",
      "1 firing",
      "1 resolved",
    ]);
  });

  describe("with what is expected of a run", () => {
    const [log, reader] = [tinyLog(), new LogReader({ source: "a" })];
    const [begun] = reader.push(Buffer.from(log.start() + log.begin("a")));
    const { runId } = begun;
    const beat = (minutes) => ({ runId, first: begun.events.length, events: [], silentMs: minutes * 60_000 });
    const rest = [...reader.push(Buffer.from(log.end("a"))), ...reader.finish()];
    const [start, soon, late, ...end] = [begun, beat(10), beat(31), ...rest].flatMap((it) => encodeEvents(it, origin));
    const expected = (minutes, project) =>
      encodeExpected(runId, { project, usualMs: { "resource create null_resource.a": minutes * 60_000 } }, 2000);

    it("judges by the first for its project, alike from a checkpoint and from Kafka, and changes nothing else", () => {
      const values = [expected(1), start, expected(1, "other"), expected(15), start, expected(1), soon, late, ...end];
      const topic = topicOf([...values, expected(1)]);
      const whole = new Partition(0n, 0n, settings).apply(topic);
      const noticesOf = ({ outputs }) => outputs.flatMap((output) => output.notices);
      const [hash, notices] = [new Map(), []];
      for (const record of topic) {
        const partition = new Partition(readCheckpoint(hash) ?? 0n, 0n, settings);
        notices.push(...noticesOf(partition.apply([record])));
        store(hash, partition.takeChanges());
      }
      expect(notices).toEqual(noticesOf(whole));
      expect(notices).toMatchObject([{ details: { thresholdMs: 1_800_000 } }, { status: "resolved" }]);
      expect([reasonsOf(whole), spansOf(whole)]).toEqual([[], spansOf(outcomeOf([start, ...end]))]);
    });

    it("brings back no run that was given up", () => {
      const partition = new Partition(0n, 0n, settings);
      partition.apply(topicOf([start, encodeAbandon(runId, 0n), expected(15)]));
      expect(partition.state.open.get(runId).abandonedAtMs).toBe(1000);
    });
  });

  it("forgets an abandoned run at a second verdict, and then dead-letters what comes", () => {
    const [start, first, second] = runOf("a", 2);
    const partition = new Partition(0n, 0n, settings);
    const topic = topicOf([start, first, ...[1n, 2n].map((after) => encodeAbandon(runIdOf(start), after)), second]);
    partition.apply(topic.slice(0, 3));
    const due = (afterMs) => waitedTooLong(partition.state.open, 1000 + afterMs).map(([, open]) => open.lastOffset);
    expect([due(ABANDONED_KEPT_MS), due(ABANDONED_KEPT_MS + 1), partition.rebuildFrom]).toEqual([[], [2n], 0n]);
    const outcome = partition.apply(topic);
    expect([reasonsOf(outcome), spansOf(outcome), partition.rebuildFrom]).toEqual([["after_end"], [], 5n]);
  });

  it("waits for only so many abandoned runs, the latest", () => {
    const runs = Array.from({ length: MAX_ABANDONED_RUNS + 1 }, (_, at) => [
      at,
      { abandonedAtMs: 1, lastOffset: BigInt(at) },
    ]);
    expect(waitedTooLong(new Map(runs), 1).map(([id]) => id)).toEqual([0]);
  });

  it("gives a job's real end after it was abandoned, and dead-letters one that comes too late or differs", () => {
    const [runId, job] = ["a".repeat(32), { name: "sh", spanId: "b".repeat(16), startUs: 1, untilUs: 2 }];
    const told = (end) => encodeEvents({ runId, first: 0, events: [] }, { ...origin, job: { ...job, end } })[0];
    const [good, bad] = ["success", "failure"].map((result) => told({ result, pauses: [] }));
    const back = outcomeOf([told(), encodeAbandon(runId, 0n), good, good, told(), bad]);
    expect(spansOf(back).map(({ attributes }) => attributes["terraform.result"])).toEqual(["incomplete", "success"]);
    expect(reasonsOf(back)).toEqual(["id_in_use"]);
    expect(reasonsOf(outcomeOf([told(), encodeAbandon(runId, 0n), encodeAbandon(runId, 1n), good]))).toEqual([
      "after_end",
    ]);
  });

  it("dead-letters another run under an id that is taken, and no repeat however it is cut", () => {
    const first = runOf("a", 9);
    const elsewhere = first.map((value) => value.replace('"runner"', '"another"'));
    const others = [
      runOf("a", 9, { nameOf: (index) => (index === 8 ? "other" : `r${index}`) }),
      runOf("a", 4),
      elsewhere,
    ];
    for (const second of [...others, first, runOf("a", 9, { atOnce: true })]) {
      expect(runIdOf(second[0])).toBe(runIdOf(first[0]));
      const [hash, reasons, spans] = [new Map(), [], []];
      for (const record of topicOf([...first, ...second])) {
        const partition = new Partition(readCheckpoint(hash) ?? 0n, 0n, settings);
        const outcome = partition.apply([record]);
        store(hash, partition.takeChanges());
        reasons.push(...reasonsOf(outcome));
        spans.push(...spansOf(outcome));
      }
      expect([...new Set(reasons)]).toEqual(others.includes(second) ? ["id_in_use"] : []);
      expect(spans).toEqual(spansOf(outcomeOf(first)));
    }
  });

  it("keeps another run's events out of an open one, which its own tailer may ship again", () => {
    const [first, second] = [runOf("a", 6), runOf("a", 9, { nameOf: (index) => `other${index}`, atOnce: true })];
    const mixed = outcomeOf([...first.slice(0, 4), ...second, ...first.slice(4)]);
    expect(reasonsOf(mixed)).toEqual(second.map(() => "id_in_use"));
    const again = outcomeOf([...first.slice(0, 4), ...first.map((value) => value.replace('"runner"', '"another"'))]);
    expect(reasonsOf(again)).toEqual([]);
    for (const outcome of [mixed, again]) expect(spansOf(outcome)).toEqual(spansOf(outcomeOf(first)));
  });

  it("refuses a run past its limit of open ones", () => {
    const starts = Array.from({ length: MAX_OPEN_RUNS + 1 }, (_, index) => runOf(`s${index}`, 0)[0]);
    expect(reasonsOf(outcomeOf(starts))).toEqual(["too_many_runs"]);
  });
});

it("counts a run's silence from its latest record", () => {
  const silences = new Silences(1000);
  const open = { lastOffset: 1n };
  const due = () => silences.pass(600, new Map([["a", open]])).length;
  expect([due(), due()]).toEqual([0, 0]);
  open.lastOffset = 2n;
  expect([due(), due(), due()]).toEqual([0, 0, 1]);
});
