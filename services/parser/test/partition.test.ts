import { DEFAULT_THRESHOLDS } from "@tfwalk/alerts";
import { encodeAbandon, encodeEvents } from "@tfwalk/stream";
import { LogReader } from "@tfwalk/tflog";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { tinyLog } from "../../../test/support/tiny-log.ts";
import { readCheckpoint } from "../src/checkpoint.ts";
import { MAX_OPEN_RUNS, Partition } from "../src/partition.ts";
import { Silences } from "../src/silence.ts";

const settings = { detail: "full", thresholds: DEFAULT_THRESHOLDS };
const origin = { context: { resource: { "host.name": "runner" } }, writtenAtMs: 1000 };

/** The values of one run's records: its start, one for each resource, and its end. */
function runOf(source, resources) {
  const [log, reader] = [tinyLog(), new LogReader({ source })];
  const pieces = [log.start(), ...Array.from({ length: resources }, (_, index) => log.resource(`r${index}`))];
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
        "edition",
        "ended",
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
