// Measures each row of docs/internals/performance.md beside its baseline:  npm run bench -- [--inputs DIRECTORY] [GROUP...]
import { createReadStream, createWriteStream, existsSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { createGunzip } from "node:zlib";
import { Argument, program } from "commander";
import { markdownTable } from "markdown-table";
import { estateLog } from "../test/support/estate-log.ts";
import { measure as answers } from "./answers.ts";
import { measure as estimate } from "./estimate.ts";
import { measure as executable } from "./executable.ts";
import { measure as scale } from "./history-scale.ts";
import { measure as lab } from "./lab/lab.ts";
import { measure as page } from "./page.ts";
import { measure as fleet } from "./pipeline-fleet.ts";
import { measure as follow } from "./pipeline-follow.ts";
import { measure as memory } from "./pipeline-memory.ts";
import { measure as ship } from "./pipeline-ship.ts";
import { measure as sampling } from "./sampling.ts";
import { measure as alone } from "./serve-alone.ts";
import { measure as trace } from "./trace.ts";
import { measure as trends } from "./trends.ts";
import { measure as flags } from "./v8-flags.ts";
import { measureAws, measureTerraform, measureTofu } from "./wrap.ts";

const fromRoot = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));
const groups = {
  "wrap-aws": measureAws,
  trace: async (options) => trace({ ...options, large: await logOf(3000), small: await logOf(300) }),
  answers: async (options) => answers({ ...options, large: await logOf(3000) }),
  follow: async () => follow({ log: await logOf(300) }),
  wrap: measureTerraform,
  "wrap-tofu": measureTofu,
  executable: async (options) => executable({ ...options, large: await logOf(3000) }),
  flags: async (options) => flags({ ...options, large: await logOf(3000) }),
  lab() {
    const { labSeeds, labAtOnce, labKeep } = program.opts();
    return lab({ directory: path.resolve(labKeep ?? directory), seeds: labSeeds, atOnce: labAtOnce });
  },
  sampling,
  estimate: () => estimate({ directory, firstSeed: program.opts().estimateSeed, seeds: program.opts().estimateRuns }),
  scale,
  trends,
  page,
  ship: async () => ship({ log: await logOf(3000) }),
  memory: async () => memory({ log: await logOf(3000) }),
  fleet: () => fleet({ logs: program.opts().fleetLogs, runs: program.opts().fleetRuns, runnersApart: true }),
  "fleet-in-one": () => fleet({ logs: program.opts().fleetLogs, runs: program.opts().fleetRuns }),
  alone: () => alone({ logs: program.opts().fleetLogs, loads: program.opts().aloneRuns.split(",").map(Number) }),
};

program
  .addArgument(new Argument("[groups...]").choices(Object.keys(groups)).default(Object.keys(groups)))
  .option("--inputs <directory>", "take apply-3000.log.gz and apply-300.log.gz from here, and record neither")
  .option("--plan-rounds <count>", "time each wrapped plan this many times", Number)
  .option("--fleet-logs <directory>", "play these logs as the fleet, in place of the recorded fixtures")
  .option("--fleet-runs <count>", "keep this many runs of the fleet at work at once", Number, 500)
  .option("--alone-runs <list>", "send this many runs at once to a serve alone, such as 200,400,600", "200")
  .option("--lab-seeds <list>", "draw the runs of the lab from these seeds, such as 3,20-25", "1-72")
  .option("--lab-at-once <count>", "work on this many seeds at once", Number, 2)
  .option("--lab-keep <directory>", "keep the configuration, log and report of each run of the lab here")
  .option("--estimate-seed <first>", "draw the graphs to estimate from this seed on", Number, 1000)
  .option("--estimate-runs <count>", "draw this many", Number, 20)
  .parse();
const { inputs, planRounds } = program.opts();
if (inputs && !existsSync(inputs)) program.error(`${inputs} does not exist.`);

const directory = mkdtempSync(path.join(tmpdir(), "tfwalk-bench-"));

/** Only the groups that read a log wait for it to be recorded. */
async function logOf(resources: number): Promise<string> {
  const name = `apply-${resources}.log`;
  const file = path.join(directory, name);
  if (existsSync(file)) return file;
  const packed = inputs ? path.join(inputs, `${name}.gz`) : await estateLog(resources);
  await pipeline(createReadStream(packed), createGunzip(), createWriteStream(file, { flush: true }));
  return file;
}

try {
  const options = {
    tfwalk: fromRoot("dist/tfwalk.js"),
    directory,
    env: { PATH: process.env.PATH, HOME: directory, CHECKPOINT_DISABLE: "1" },
    ...(planRounds && { rounds: planRounds }),
  };
  const rows = [["Work", "Baseline", "Measured", "Target", "Holds"]];
  for (const group of program.processedArgs[0]) {
    console.error(`Measuring: ${group}`);
    for (const { work, baseline, measured, target, holds } of await groups[group](options)) {
      rows.push([work, baseline, measured, target, target === "none" ? "" : holds ? "yes" : "NO"]);
    }
  }
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
  console.log(markdownTable(rows, { alignDelimiters: false }));
} finally {
  rmSync(directory, { recursive: true, force: true });
}
