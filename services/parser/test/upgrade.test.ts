// A run that an earlier release began ends as the tree that it would have made, wherever the upgrade finds it.
import { EDITION } from "@tfwalk/model";
import { LogReader } from "@tfwalk/tflog";
import { restoreSnapshot } from "@tfwalk/tflog/stored";
import { describe, expect, it } from "vitest";
import { MID_WALK_SAMPLES, midWalkSample, skeletonOf } from "../../../test/support/mid-walk.ts";
import { faultsOf } from "../../../test/support/traces.ts";
import { readCheckpoint } from "../src/checkpoint.ts";
import { Partition } from "../src/partition.ts";

const pathsOf = (spans) => spans.flatMap(({ attributes }) => attributes["terraform.critical_path"]?.join(" > ") ?? []);

describe.each(MID_WALK_SAMPLES)("%s", (file) => {
  const sample = midWalkSample(file);
  const { stops, edition } = sample;
  const topic = sample
    .records()
    .map((value, at) => ({ offset: BigInt(at), timestampMs: 0, value: Buffer.from(value) }));
  const whole = skeletonOf(sample.spans());

  function goOn(start, stop) {
    const editions = { current: EDITION, earlier: [{ edition, before: topic.length }] };
    const handled = BigInt(sample.records(stop).length);
    const { outputs, deadLetters } = new Partition(start, handled, sample.settings, editions).apply(topic);
    expect(deadLetters).toEqual([]);
    const spans = outputs.flatMap(({ batch }) => batch.spans);
    const tree = [...sample.spans(stop), ...spans];
    expect(faultsOf(tree)).toEqual([]);
    expect(skeletonOf(tree)).toEqual(whole);
    const notices = outputs.flatMap((output) => output.notices.map(({ alertId, status }) => `${alertId} ${status}`));
    return { spans, notices: [...sample.notices(stop), ...notices] };
  }

  it("goes on from each checkpoint, and from Kafka alone, alike", () => {
    for (const [stop, { checkpoint }] of stops.entries()) {
      const resumed = goOn(readCheckpoint(new Map(Object.entries(checkpoint))), stop);
      const rebuilt = goOn(0n, stop);
      expect(pathsOf(resumed.spans)).toEqual(pathsOf(rebuilt.spans));
      // Each alert that had fired is resolved, and none fires twice.
      expect(resumed.notices).toEqual(expect.arrayContaining(sample.notices()));
      expect(new Set(resumed.notices).size).toBe(resumed.notices.length);
    }
  });

  it("reads on from each snapshot of the reader, with the events numbered as they were", () => {
    const numbered = (batches) =>
      batches.flatMap(({ runId, first, events }) =>
        events.map(({ kind, line }, at) => `${runId} ${first + at} ${kind} ${line}`),
      );
    const all = numbered(sample.records().map((value) => JSON.parse(value)));
    const earlierEditions = [{ edition, before: sample.log.length }];
    // The lines between two stops are read from the snapshot before them, and so all of the log once.
    const batches = [undefined, ...stops.slice(0, -1)].flatMap((stop, at) => {
      const reader = new LogReader({ source: sample.source, earlierEditions }, stop && restoreSnapshot(stop.reader));
      const read = reader.push(sample.log.subarray(stop?.reader.offset ?? 0, stops[at].reader.offset));
      return at === stops.length - 1 ? [...read, ...reader.finish()] : read;
    });
    expect(numbered(batches)).toEqual(all);
  });
});

it("has samples of the first release with each kind of work open", () => {
  const saved = MID_WALK_SAMPLES.filter((file) => file.startsWith("v1"))
    .flatMap((file) => midWalkSample(file).stops)
    .flatMap(({ checkpoint }) => [...(readCheckpoint(new Map(Object.entries(checkpoint)))?.open.values() ?? [])]);
  const kinds = saved.flatMap(({ run: { assembly, watch } }) => [
    assembly.providers.inits.some(({ phases }) => phases.configure) && "init",
    assembly.providers.rpcs.size > 0 && "call",
    assembly.providers.attempts.openCount > 0 && "request",
    assembly.walk?.graph.edges > 0 && "graph",
    assembly.step && "step",
    ...[...watch.ledger.alerts.values()].map(({ kind, status }) => status === "firing" && kind),
  ]);
  expect(kinds).toEqual(
    expect.arrayContaining(["init", "call", "request", "graph", "step", "slow_provider_init", "stalled", "throttled"]),
  );
});

describe("a saved run that does not fit", () => {
  const { stops } = midWalkSample("v1-mid-walk/aws.json.br");
  const { checkpoint } = stops.find((stop) => Object.values(stop.checkpoint).join().includes('"handshakeSeen"'));
  const edited = (from, to) => () =>
    readCheckpoint(new Map(Object.entries(checkpoint).map(([field, text]) => [field, text.replace(from, to)])));

  it.each([
    ["a field of another name", /"phases"(?=:\d+,"matchedMethods")/, '"stages"', "is damaged (init.phases: "],
    ["a later format", /("run":2\},)1,/, "$199,", "is from a later tfwalk: it has format 99"],
    ["a format that never was", /("run":2\},)1,/, "$10,", "no release wrote its format"],
  ])("is refused for %s, with the reason", (_, from, to, reason) => {
    expect(edited(from, to)).toThrow(reason);
  });
});
