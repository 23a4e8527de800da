// Measures each row of docs/performance.md beside its baseline:  npm run bench -- [--inputs DIRECTORY] [GROUP...]
import { createReadStream, createWriteStream, existsSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { createGunzip } from "node:zlib";
import { Argument, program } from "commander";
import { markdownTable } from "markdown-table";
import { measure as fleet } from "./pipeline-fleet.ts";
import { measure as follow } from "./pipeline-follow.ts";
import { measure as ship } from "./pipeline-ship.ts";
import { measure as trace } from "./trace.ts";
import { measure as wrap } from "./wrap.ts";

const fromRoot = (name: string): string => fileURLToPath(new URL(`../${name}`, import.meta.url));
const groups = {
  trace,
  follow: ({ small }) => follow({ log: small }),
  wrap,
  ship: ({ large }) => ship({ log: large }),
  fleet: () => fleet(),
};

program
  .addArgument(new Argument("[groups...]").choices(Object.keys(groups)).default(Object.keys(groups)))
  .option(
    "--inputs <directory>",
    "holds apply-3000.log.gz, apply-300.log.gz and readline.mjs",
    fromRoot("../shared/bench"),
  )
  .parse();
const { inputs } = program.opts();
if (!existsSync(inputs)) program.error(`${inputs} does not exist. Name the benchmark's inputs with --inputs.`);

const directory = mkdtempSync(path.join(tmpdir(), "tfwalk-bench-"));
async function unpacked(name: string): Promise<string> {
  const file = path.join(directory, name);
  await pipeline(
    createReadStream(path.join(inputs, `${name}.gz`)),
    createGunzip(),
    createWriteStream(file, { flush: true }),
  );
  return file;
}

try {
  const options = {
    tfwalk: fromRoot("dist/tfwalk.js"),
    large: await unpacked("apply-3000.log"),
    small: await unpacked("apply-300.log"),
    readline: path.join(inputs, "readline.mjs"),
    directory,
    env: { PATH: process.env.PATH, HOME: directory, CHECKPOINT_DISABLE: "1" },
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
