// What recording a run costs, against the same build with its history sink cut out.
import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { median } from "d3-array";
import { execa } from "execa";
import { program } from "../test/support/find-program.ts";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";
import { medianTimes } from "./timing.ts";

const [PLANS, TRACES, RESOURCES] = [21, 9, 200];
const MAKES_SINK = /new HistorySink\(/;

function withoutHistory(tfwalk: string, directory: string): string {
  const copy = path.join(directory, "without-history");
  cpSync(path.dirname(tfwalk), copy, { recursive: true });
  writeFileSync(path.join(copy, "package.json"), '{"type":"module"}');
  const files = readdirSync(copy).flatMap((name) => (name.endsWith(".js") ? path.join(copy, name) : []));
  const file = files.find((each) => MAKES_SINK.test(readFileSync(each, "utf8")));
  if (!file) throw new Error("The build does not show where the history sink is made.");
  writeFileSync(file, readFileSync(file, "utf8").replace(MAKES_SINK, "undefined && $&"));
  return path.join(copy, path.basename(tfwalk));
}

/** From Terraform's exit, which a script of its name marks, to tfwalk's. */
async function lingering(builds: string[], { directory, env }): Promise<number[]> {
  const cwd = path.join(directory, "recorded");
  mkdirSync(cwd);
  writeFileSync(path.join(cwd, "main.tf"), `resource "terraform_data" "each" { count = ${RESOURCES} }`);
  writeFileSync(path.join(cwd, "terraform"), `#!/bin/sh\n"${program("terraform")}" "$@" && echo >exited\n`, {
    mode: 0o755,
  });
  const times: number[][] = builds.map(() => []);
  for (let round = 0; round <= PLANS; round++) {
    for (const [index, build] of builds.entries()) {
      const args = [build, "run", "--state", `state-${index}`, "--", "./terraform", "plan"];
      await execa(process.execPath, args, { cwd, env, extendEnv: false, stdout: "ignore" });
      if (round > 0) times[index].push(Date.now() - statSync(path.join(cwd, "exited")).mtimeMs);
    }
  }
  return times.map((list) => median(list));
}

export async function measure({ tfwalk, large, directory, env }): Promise<Row[]> {
  const builds = [withoutHistory(tfwalk, directory), tfwalk];
  const [bareExitMs, exitMs] = await lingering(builds, { directory, env });
  const traces = builds.map((build, index) => {
    return [process.execPath, build, "trace", large, "--state", path.join(directory, `traced-${index}`)];
  });
  const [bareMs, tracedMs] = await medianTimes(traces, TRACES, { env });
  return [
    {
      work: `Recording a plan of ${RESOURCES} resources, after Terraform exits`,
      baseline: `without history: ${bareExitMs.toFixed(0)} ms`,
      measured: `${(exitMs - bareExitMs).toFixed(0)} ms more`,
      target: "at most 20 ms",
      holds: exitMs - bareExitMs <= 20,
    },
    {
      work: `Recording in a trace of ${megabytes(statSync(large).size)}`,
      baseline: `without history: ${seconds(bareMs)}`,
      measured: `${(100 * (tracedMs / bareMs - 1)).toFixed(1)}% more`,
      target: "at most 3%",
      holds: tracedMs <= 1.03 * bareMs,
    },
  ];
}
