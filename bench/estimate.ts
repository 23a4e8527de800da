// Random graphs with three earlier applies: how near does the estimate of a plan that changes a random part come?
import { mkdirSync } from "node:fs";
import path from "node:path";
import { range } from "d3-array";
import { randomInt, randomLcg, randomLogNormal } from "d3-random";
import { execa } from "execa";
import { program } from "../test/support/find-program.ts";
import { isolatedEnv, requiredProviders, tfwalk, writeFiles } from "../test/support/workspace.ts";
import { block } from "./lab/cause.ts";
import type { Row } from "./pipeline-support.ts";

const EARLIER_APPLIES = 3;
const AT_ONCE = 4;
const TOLERANCE = 0.15;

function drawGraph(random: () => number) {
  const between = (least: number, most: number) => randomInt.source(random)(least, most + 1)();
  return range(between(8, 25)).map((at) => ({
    count: between(0, 3) === 0 ? between(2, 6) : 1,
    createMs: between(300, 3500),
    destroyMs: between(0, 2) === 0 ? between(200, 1500) : 0,
    after: [...new Set(range(at === 0 ? 0 : between(0, 2)).map(() => between(0, at - 1)))],
  }));
}

async function trial(seed: number, noise: number, directory: string) {
  const random = randomLcg(seed * 7919);
  const [graph, noisy] = [drawGraph(random), randomLogNormal.source(random)(0, noise)];
  const tool = program(seed % 2 ? "terraform" : "tofu");
  const parallelism = `-parallelism=${[10, 10, 4, 20][seed % 4]}`;
  const cwd = path.join(directory, `estimate-${seed}-${noise}`);
  const blocks: string[] = [];
  /** A block's durations are drawn anew only with its trigger, or it would be updated. */
  function replace(round: number, share: number): void {
    for (const [at, { count, createMs, destroyMs, after }] of graph.entries()) {
      if (random() >= share) continue;
      const durations = (ms: number) =>
        `${JSON.stringify(range(count).map(() => `${Math.round(ms * noisy())}ms`))}[count.index]`;
      blocks[at] = block(
        `resource "time_sleep" "r${at}"`,
        `count = ${count}`,
        `triggers = { round = ${round} }`,
        `create_duration = ${durations(createMs)}`,
        `destroy_duration = ${durations(destroyMs)}`,
        `depends_on = [${after.map((earlier) => `time_sleep.r${earlier}`)}]`,
      );
    }
    writeFiles(cwd, { "main.tf": requiredProviders("time") + blocks.join("") });
  }
  const traced = async (...args: string[]) => (await tfwalk(args, { cwd, reject: true })).stdout;

  mkdirSync(cwd);
  for (const round of range(EARLIER_APPLIES)) {
    replace(round, 1);
    if (round === 0) await execa(tool, ["init", `-plugin-dir=${program("providers")}`], { cwd, env: isolatedEnv(cwd) });
    await traced("run", "--", tool, "apply", "-auto-approve", parallelism);
  }
  replace(EARLIER_APPLIES, 0.3 + random() * 0.6);
  await traced("run", "--", tool, "plan", "-out=plan", parallelism);
  const estimate = JSON.parse(await traced("estimate", "--json"));
  await traced("run", "--", tool, "apply", parallelism, "plan");
  const { durationMs } = JSON.parse(await traced("report", "--json")).runs[0];
  console.error(`${seed}: ${estimate.estimateMs} ms (${estimate.lowMs} to ${estimate.highMs}), took ${durationMs}`);
  return {
    isNear: Math.abs(estimate.estimateMs / durationMs - 1) <= TOLERANCE,
    isInRange: durationMs >= estimate.lowMs && durationMs <= estimate.highMs,
  };
}

export async function measure({ directory, firstSeed, seeds }): Promise<Row[]> {
  const rows: Row[] = [];
  for (const noise of [0, 0.2]) {
    const [waiting, results] = [range(firstSeed, firstSeed + seeds).values(), []];
    const work = async () => {
      for (const seed of waiting) results.push(await trial(seed, noise, directory));
    };
    await Promise.all(range(AT_ONCE).map(work));
    const [near, inRange] = [
      results.filter((each) => each.isNear).length,
      results.filter((each) => each.isInRange).length,
    ];
    rows.push({
      work: `The estimate of an apply, with ${noise ? `durations that vary by ${noise * 100}%` : "steady durations"}`,
      baseline: "The apply",
      measured: `${near} of ${seeds} within 15%; ${inRange} in the range`,
      target: "90% within 15%; about 80% in the range",
      holds: near >= seeds * 0.9 && inRange >= seeds * 0.65,
    });
  }
  return rows;
}
