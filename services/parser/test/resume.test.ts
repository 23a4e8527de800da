import { DEFAULT_THRESHOLDS } from "@tfwalk/alerts";
import { EDITION } from "@tfwalk/model";
import { encodeEvents } from "@tfwalk/stream";
import { LogReader } from "@tfwalk/tflog";
import { describe, expect, it } from "vitest";
import { tinyLog } from "../../../test/support/tiny-log.ts";
import { editionOfGroup, editionOfRun, GROUP_PROTOCOLS, readEditions } from "../src/editions.ts";
import { Partition } from "../src/partition.ts";
import { resume } from "../src/resume.ts";

const settings = { detail: "full", thresholds: DEFAULT_THRESHOLDS };

function resumed(offsets, { edition = 2, fields = new Map(), neighbour = {} } = {}) {
  const all = [offsets, neighbour].map((one, index) => [index, { low: 0n, high: 20n, ...one }]);
  return resume(0, { fields, offsets: new Map(all) }, edition, settings);
}
const remarkOf = (...args) => resumed(...args).partition.remark;

describe("a partition's editions", () => {
  it("give the first release every run up to the end, past what it had committed", () => {
    const remark = remarkOf({ committed: 5n, handled: 9n });
    expect(remark).toBe("editions=1<20,2");
    expect([5n, 19n, 20n].map((offset) => editionOfRun(readEditions(remark), offset))).toEqual([1, 1, 2]);
  });

  it("stay as they are at later claims, until no open run needs them", () => {
    const later = { high: 90n, handled: 60n, remark: "editions=1<20,2" };
    expect(remarkOf({ ...later, committed: 19n })).toBe("editions=1<20,2");
    expect(remarkOf({ ...later, committed: 20n })).toBe("editions=2");
  });

  it("are written as the first release reads them while it is in the group", () => {
    expect([editionOfGroup("RoundRobinAssigner"), editionOfGroup(GROUP_PROTOCOLS[0])]).toEqual([1, EDITION]);
    expect(remarkOf({ committed: 5n, handled: 9n }, { edition: 1 })).toBe("");
    expect(remarkOf({ committed: 5n, handled: 9n, remark: "editions=2" }, { edition: 1 })).toBe("editions=2<20,1");
  });

  it("with no commit are the group's, unless the first release has left a trace", () => {
    expect(remarkOf({})).toBe("editions=2");
    expect(remarkOf({}, { neighbour: { handled: 1n, remark: "editions=2" } })).toBe("editions=2");
    expect(remarkOf({}, { neighbour: { handled: 1n } })).toBe("editions=1<20,2");
    expect(remarkOf({}, { fields: new Map([["next", "3"]]) })).toBe("editions=1<20,2");
  });
});

describe("a checkpoint that cannot be read", () => {
  /** A snapshot of one run, and two entries of its journal. */
  function checkpoint() {
    const [log, reader, partition] = [tinyLog(), new LogReader({ source: "a" }), new Partition(0n, 0n, settings)];
    const fields = [log.start(), log.resource("a"), log.resource("b")].flatMap((text, offset) => {
      const [value] = encodeEvents(reader.push(Buffer.from(text))[0], { context: { resource: {} }, writtenAtMs: 1 });
      partition.apply([{ offset: BigInt(offset), timestampMs: 1, value: Buffer.from(value) }]);
      return [...partition.takeChanges().fields];
    });
    return new Map(fields);
  }
  const first = (fields, start) => [...fields.keys()].find((field) => field.startsWith(start));
  const setting = (start, value) => (fields) => fields.set(first(fields, start) ?? start, value);

  it.each([
    [/format 2, from a newer tfwalk/, setting("version", "2")],
    [/format 0, from an older tfwalk/, setting("version", "0")],
    [/^the version is damaged$/, (fields) => fields.delete("version")],
    [/^the offset is damaged$/, setting("next", "")],
    [/^the header of a run is damaged$/, setting("run:", "0 1 soon 0\n[]")],
    [/^a journal is damaged$/, setting("journal:", "0 1 1 0\nsecret")],
    [/^a journal is damaged$/, setting("journal:", '0 1 1 0\n[{"type":"events","first":"3","events":[]}]')],
    [/^a journal lacks an entry/, (fields) => fields.delete(first(fields, "journal:"))],
    [/^the entry of an ended run is damaged$/, setting("ended:a", "7")],
  ])("is rebuilt, because %s", (reason, damage) => {
    const fields = checkpoint();
    const commit = { committed: 0n, handled: 3n };
    expect(resumed(commit, { fields }).partition.state.next).toBe(3n);
    damage(fields);
    const { partition, rebuild } = resumed(commit, { fields });
    expect(rebuild.unreadable).toMatch(reason);
    expect(partition.state.next).toBe(0n);
  });
});
