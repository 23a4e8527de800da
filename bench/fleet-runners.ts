// The runners of a fleet: logs written at the pace at which they were recorded.
import { closeSync, openSync, writeSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Dependency } from "@tfwalk/host";
import { LogReader } from "@tfwalk/log";
import { topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import { groups } from "d3-array";
import { logsIn } from "../test/support/log-files.ts";

export interface Load {
  runs: number;
  /** The runs begin evenly over this time. Each is begun again when it ends, so that all are at work together. */
  rampMs: number;
  /** How long all of them are kept at work. */
  holdMs: number;
}

export const TICK_MS = 20;
const STAMP = /^(?:\{.*"@timestamp":")?(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d{3})?)/;

/** How many bytes of a log had been written by each tick of its run. The zone is ignored: it is the same throughout. */
function paceOf(bytes: Buffer): number[] {
  const ends: number[] = [];
  let firstMs: number | undefined;
  let offset = 0;
  for (const line of bytes.toString("latin1").split(/(?<=\n)/)) {
    const [, year, month, day, time] = STAMP.exec(line) ?? [];
    if (time) {
      const ms = Date.parse(`${year}-${month}-${day}T${time}Z`);
      firstMs ??= ms;
      while (ends.length < (ms - firstMs) / TICK_MS) ends.push(offset);
    }
    offset += line.length;
  }
  return [...ends, offset];
}

function runsIn(bytes: Buffer): number {
  const reader = new LogReader({ source: "" });
  reader.push(bytes);
  return reader.stats.runs;
}

export const pacedLogsIn = (directory: string) =>
  logsIn(directory).map((log) => ({ ...log, pace: paceOf(log.bytes), runs: runsIn(log.bytes) }));

/** Writes the runs, each to a file of its own, and gives when each began. */
export async function play(directory: string, logs, { runs, rampMs, holdMs }: Load) {
  const played = [];
  const beginMs = Date.now();
  const begin = (startMs: number) => {
    const log = logs[played.length % logs.length];
    const file = path.join(directory, `${played.length}.log`);
    played.push({ log, file, startMs, written: 0 });
    return played.at(-1);
  };
  let runners = Array.from({ length: runs }, (_, index) => begin(beginMs + (index * rampMs) / runs));
  while (runners.length > 0) {
    runners = runners.flatMap((run) => {
      const { bytes, pace } = run.log;
      const tick = Math.floor((Date.now() - run.startMs) / TICK_MS);
      if (tick < 0) return [run];
      const due = pace[tick] ?? bytes.length;
      run.descriptor ??= openSync(run.file, "a");
      if (due > run.written) run.written += writeSync(run.descriptor, bytes, run.written, due - run.written);
      if (run.written < bytes.length) return [run];
      closeSync(run.descriptor);
      return Date.now() < beginMs + rampMs + holdMs ? [begin(Date.now())] : [];
    });
    await sleep(TICK_MS);
  }
  return played;
}

/** Ships again, at the same pace, records that a tailer once shipped. Gives how much later that was. */
export async function shipAgain(records, brokers: string, prefix: string): Promise<number> {
  const topic = topicsOf(prefix).logs;
  const health = new Dependency("kafka", { info() {}, warn: console.error, error: console.error });
  const cluster = new Cluster({ brokers: brokers.split(","), partitions: 1 }, [topic], health);
  const sends = groups(records, ({ atMs }) => Math.ceil(atMs / TICK_MS) * TICK_MS).sort(([a], [b]) => a - b);
  const laterMs = Date.now() - sends[0][0];
  const later = (value: string) => value.replace(/(?<="writtenAtMs":)\d+/, (ms) => String(Number(ms) + laterMs));
  for (const [atMs, due] of sends) {
    if (atMs + laterMs > Date.now()) await sleep(atMs + laterMs - Date.now());
    await cluster.send(
      due.map(({ key, value }) => ({ topic, key, value: later(value) })),
      () => {},
    );
  }
  cluster.close();
  return laterMs;
}
