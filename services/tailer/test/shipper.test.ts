import { readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Dependency, OutageError } from "@tfwalk/host";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { Outbox } from "../src/ship/outbox.ts";
import { Shipper } from "../src/ship/shipper.ts";

const origin = { context: { resource: {} }, writtenAtMs: 1 };
const tick = (first, runId = "a") => ({ runId, first, events: [{ kind: "tick", t: first, line: 1 }] });

/** A shipper whose Kafka can be switched off. */
function shipperIn(directory, { down = false, limitBytes = undefined } = {}) {
  const log = { info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const health = new Dependency("kafka", log);
  const kafka = { down, records: [] };
  const probe = async () => {
    if (!kafka.down) return health.answered();
    health.failed(new OutageError("down"));
    throw health.problem;
  };
  const send = async (records) => {
    await probe();
    kafka.records.push(...records.map(({ value }) => JSON.parse(value)));
    return records.length;
  };
  const shipper = new Shipper({ name: "Kafka", health, probe, send, close() {} }, new Outbox(directory), log, {
    outboxBytes: limitBytes,
  });
  onTestFinished(() => shipper.close(0));
  return { shipper, kafka, log, health };
}

describe("Shipper", () => {
  it("keeps what Kafka did not take, privately, and the next process ships it before its own", async () => {
    const directory = scratchDirectory();
    const first = shipperIn(directory, { down: true });
    for (const number of [0, 1, 2]) await first.shipper.send([tick(number)], origin);
    await first.shipper.close(10);
    const modes = readdirSync(directory).map((name) => statSync(path.join(directory, name)).mode & 0o777);
    expect(modes).toEqual([0o600, 0o600, 0o600]);

    const second = shipperIn(directory);
    await second.shipper.send([tick(3)], origin);
    await second.shipper.close(30_000);
    expect(second.kafka.records.map(({ first }) => first)).toEqual([0, 1, 2, 3]);
    expect(readdirSync(directory)).toEqual([]);
  });

  it("writes the events of many files with one flush", async () => {
    const { shipper } = shipperIn(scratchDirectory(), { down: true });
    await Promise.all(Array.from({ length: 200 }, (_, run) => shipper.send([tick(0, `r${run}`)], origin)));
    expect(shipper.outbox.segments).toHaveLength(1);
  });

  it("stores no heartbeats during an outage", async () => {
    const { shipper, health } = shipperIn(scratchDirectory(), { down: true });
    await vi.waitUntil(() => health.problem);
    await shipper.send([{ runId: "a", first: 4, events: [], silentMs: 1000 }], origin);
    expect(shipper.outbox.bytes).toBe(0);
  });

  it("holds the reader back while the outbox is full, and loses nothing", async () => {
    const { shipper, kafka } = shipperIn(scratchDirectory(), { down: true, limitBytes: 10 });
    await shipper.send([tick(0)], origin);
    const held = shipper.send([tick(1)], origin);
    await shipper.flush(100);
    expect(shipper.outbox.segments).toHaveLength(1);
    kafka.down = false;
    await held;
    await shipper.flush(30_000);
    expect(kafka.records.map(({ first }) => first)).toEqual([0, 1]);
  });

  it("sets aside a file that it cannot read, and goes on", async () => {
    const directory = scratchDirectory();
    const name = "0000000000000001-00000000.records";
    writeFileSync(path.join(directory, name), "tfwalk outbox 2\nwhatever comes later\n");
    const { shipper, kafka } = shipperIn(directory);
    await shipper.send([tick(0)], origin);
    await shipper.close(30_000);
    expect(kafka.records).toHaveLength(1);
    expect(shipper.stats.dropped.unreadable).toBe(1);
    expect(readdirSync(directory)).toEqual([`${name}.unreadable`]);
  });
});
