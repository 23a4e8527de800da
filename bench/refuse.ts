// What it costs `report` to refuse a file of over 1,000,000 spans, beside what it cost the first release.
import { createWriteStream, readFileSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { fewestSpansIn } from "@tfwalk/input/count-spans";
import { program } from "../test/support/find-program.ts";
import { tinyLog } from "../test/support/tiny-log.ts";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";
import { ratio } from "./timing.ts";
import { usageOf, usagesOf } from "./usage.ts";

const SPANS = 1_050_000;
const ROUNDS = 3;

function mustBeRefused(stderr: string): void {
  if (!stderr.includes("at most 1,000,000 spans")) throw new Error(`It was not refused: ${stderr}`);
}

function* oneHugeRun(): Generator<string> {
  const log = tinyLog();
  yield log.start();
  for (let from = 0; from < SPANS; from += 1000)
    yield Array.from({ length: 1000 }, (_, at) => log.resource(`r${from + at}`)).join("");
}

/** A real trace again and again, each time under another id. */
function* copiesOf(trace: string, spans: number): Generator<string> {
  const [, id] = /"traceId":"(\w{32})"/.exec(trace);
  for (let copy = 0; copy * spans < SPANS; copy++) yield trace.replaceAll(id, String(copy + 1).padStart(32, "0"));
}

export async function measure({ tfwalk, large, directory, env }): Promise<Row[]> {
  const options = { directory, env };
  const [one, file] = ["one.jsonl", "too-many"].map((name) => path.join(directory, name));
  // The release wrote it, so that both can read it.
  await usageOf([program("first-release"), "trace", large, "--out", one], options);
  const inputs = {
    "saved trace": copiesOf(readFileSync(one, "utf8"), await fewestSpansIn([one], {}, SPANS)),
    log: oneHugeRun(),
  };
  const rows: Row[] = [];
  for (const [kind, text] of Object.entries(inputs)) {
    await pipeline(text, createWriteStream(file));
    const commands = [program("first-release"), tfwalk].map((script) => [script, "report", file]);
    const [before, { cpuMs, peakBytes }] = await usagesOf(
      commands,
      ROUNDS,
      { ...options, reject: false },
      mustBeRefused,
    );
    rows.push({
      work: `Refusing a ${kind} of over 1,000,000 spans, ${megabytes(statSync(file).size)}`,
      baseline: `the first release: ${seconds(before.cpuMs)} of processor time, ${megabytes(before.peakBytes)}`,
      measured: `${seconds(cpuMs)}, ${ratio(cpuMs, before.cpuMs)}; ${megabytes(peakBytes)}, ${ratio(peakBytes, before.peakBytes)}`,
      target: "a quarter of each",
      holds: cpuMs <= before.cpuMs / 4 && peakBytes <= before.peakBytes / 4,
    });
    rmSync(file);
  }
  return rows;
}
