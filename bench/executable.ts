// The executable beside the package: what each adds to a tiny plan, and how long each takes to answer.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { executable } from "../test/support/built.ts";
import { program } from "../test/support/find-program.ts";
import type { Row } from "./pipeline-support.ts";
import { medianTimes, ratio } from "./timing.ts";

export async function measure({ tfwalk, large, directory, env }): Promise<Row[]> {
  if (!executable) {
    console.error("Left out: run `npm run executable`, and name its file in TFWALK_BIN.");
    return [];
  }
  const cwd = path.join(directory, "tiny");
  mkdirSync(cwd);
  writeFileSync(path.join(cwd, "main.tf"), 'resource "terraform_data" "only" {}');
  const options = { cwd, env: { ...env, PATH: `${path.dirname(program("terraform"))}:${env.PATH}` } };
  const builds = [[process.execPath, tfwalk], [executable]];
  const ofEach = (...args: string[]) => builds.map((build) => [...build, ...args]);
  const shims = builds.map((_, at) => path.join(directory, `shims-${at}`));
  for (const [at, build] of builds.entries())
    await execa({ ...options, extendEnv: false })`${build} shims ${shims[at]}`;

  const bare = ["terraform", "plan"];
  const works: [string, string[][], number, string[]?][] = [
    ["What run adds to a plan of one resource", ofEach("run", "--", ...bare), 21, bare],
    ["What a shim adds to it", shims.map((shim) => [`${shim}/terraform`, "plan"]), 21, bare],
    ["runs", ofEach("runs"), 21],
    ["top", ofEach("top"), 21],
    ["report of that plan", ofEach("report"), 21],
    ["trace of the large log to a file", ofEach("trace", large, "--out", "trace.jsonl"), 5],
  ];
  const rows: Row[] = [];
  for (const [work, commands, rounds, less] of works) {
    const [packageMs, executableMs, bareMs = 0] = await medianTimes(
      less ? [...commands, less] : commands,
      rounds,
      options,
    );
    const [fromPackage, fromExecutable] = [packageMs - bareMs, executableMs - bareMs];
    rows.push({
      work: `${work}, from the executable`,
      baseline: `from the package: ${fromPackage.toFixed(0)} ms`,
      measured: `${fromExecutable.toFixed(0)} ms, ${ratio(fromExecutable, fromPackage)}`,
      target: "none",
      holds: true,
    });
  }
  return rows;
}
