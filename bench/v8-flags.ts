// Each V8 flag that tfwalk sets, against the same command without it. One that shows no gain is to be removed.
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type Row, seconds } from "./pipeline-support.ts";
import { preparePlan } from "./plans.ts";
import { ratio } from "./timing.ts";
import { preloading, usagesOf } from "./usage.ts";

const ROUNDS = 11;

async function flagRow(work: string, args: string[], { directory, env, ...options }): Promise<Row> {
  const FLAGS_FILE = path.join(directory, "flags.txt");
  writeFileSync(FLAGS_FILE, "");
  const commands = [[...preloading("without-v8-flags.cjs"), ...args], args];
  const [without, set] = await usagesOf(commands, ROUNDS, { directory, env: { ...env, FLAGS_FILE }, ...options });
  const flags = new Set(readFileSync(FLAGS_FILE, "utf8").match(/\S+/g));
  if (flags.size === 0) throw new Error(`${work} sets no V8 flag, so there is nothing to compare.`);
  return {
    work: `${work}, with ${[...flags].join(" ")}`,
    baseline: `without: ${seconds(without.wallMs)}, and ${seconds(without.cpuMs)} of tfwalk's processor time`,
    measured: `${ratio(set.wallMs, without.wallMs)}, and ${ratio(set.cpuMs, without.cpuMs)} the processor time`,
    target: "less of both",
    holds: set.wallMs < without.wallMs && set.cpuMs < without.cpuMs,
  };
}

export async function measure({ tfwalk, large, directory, env }): Promise<Row[]> {
  const { cwd, plan } = await preparePlan("terraform", "ten layers", { directory, env });
  const trace = [tfwalk, "trace", large, "--out", path.join(directory, "trace.jsonl")];
  return [
    await flagRow("trace of the large log", trace, { directory, env }),
    await flagRow("run -- terraform plan", [tfwalk, "run", "--", ...plan], { directory, env, cwd }),
  ];
}
