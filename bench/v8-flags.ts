// Each V8 flag that tfwalk sets, against the same command without it. One that shows no gain is to be removed.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parserUsage } from "./pipeline-memory.ts";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";
import { preparePlan, SHAPES } from "./plans.ts";
import { ratio } from "./timing.ts";
import { preloading, usagesOf } from "./usage.ts";

const ROUNDS = 11;

const WITHOUT_FLAGS = preloading("without-v8-flags.cjs");

/** Where a command without its flags lists them. */
function flagsFileIn(directory: string): string {
  const file = path.join(directory, "flags.txt");
  writeFileSync(file, "");
  return file;
}

function withItsFlags(work: string, flagsFile: string): string {
  const flags = new Set(readFileSync(flagsFile, "utf8").match(/\S+/g));
  if (flags.size === 0) throw new Error(`${work} sets no V8 flag, so there is nothing to compare.`);
  return `${work}, with ${[...flags].join(" ")}`;
}

async function timeRow(work: string, args: string[], { directory, env, ...options }): Promise<Row> {
  const FLAGS_FILE = flagsFileIn(directory);
  const commands = [[...WITHOUT_FLAGS, ...args], args];
  const [without, set] = await usagesOf(commands, ROUNDS, { directory, env: { ...env, FLAGS_FILE }, ...options });
  return {
    work: withItsFlags(work, FLAGS_FILE),
    baseline: `without: ${seconds(without.wallMs)}, and ${seconds(without.cpuMs)} of tfwalk's processor time`,
    measured: `${ratio(set.wallMs, without.wallMs)}, and ${ratio(set.cpuMs, without.cpuMs)} the processor time`,
    target: "less of both",
    holds: set.wallMs < without.wallMs && set.cpuMs < without.cpuMs,
  };
}

async function parserRow(log: string, directory: string): Promise<Row> {
  const FLAGS_FILE = flagsFileIn(directory);
  const without = await parserUsage(log, { nodeArguments: WITHOUT_FLAGS, env: { FLAGS_FILE } });
  const set = await parserUsage(log);
  return {
    work: withItsFlags("a parser that reads large logs at once", FLAGS_FILE),
    baseline: `without: ${megabytes(without.peakBytes)} at its peak, and ${seconds(without.cpuMs)} of processor time`,
    measured: `${ratio(set.peakBytes, without.peakBytes)} the memory, and ${ratio(set.cpuMs, without.cpuMs)} the processor time`,
    target: "less memory",
    holds: set.peakBytes < without.peakBytes,
  };
}

export async function measure({ tfwalk, large, directory, env }): Promise<Row[]> {
  const { cwd, plan } = await preparePlan("terraform", SHAPES["ten layers"], { directory, env });
  const trace = [tfwalk, "trace", large, "--out", path.join(directory, "trace.jsonl")];
  return [
    await timeRow("trace of the large log", trace, { directory, env }),
    await timeRow("run -- terraform plan", [tfwalk, "run", "--", ...plan], { directory, env, cwd }),
    await parserRow(large, directory),
  ];
}
