// Holds `tfwalk report --parallelism` against real applies: each graph is applied at every setting, and each apply
// predicts the others. Needs `npm run build` and `.ci/install-tools`.
//
//   node bench/what-if.mjs [--seeds 1,2,3] [--parallelism 3,6,12] [--instances 60] [--tool tofu] [--logs DIR]
//
// With --logs the logs are kept, and those already there are used again.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { max, median } from "d3-array";
import { execaNode } from "execa";
import { randomConfiguration, recordApply } from "./what-if-graph.mjs";

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "11,12,13,14,15,16" },
    parallelism: { type: "string", default: "3,6,12" },
    instances: { type: "string", default: "60" },
    tool: { type: "string", default: "terraform" },
    logs: { type: "string" },
  },
});
const numbers = (text) => text.split(",").map(Number);
const settings = numbers(values.parallelism);
const cache = process.env.XDG_CACHE_HOME ?? path.join(homedir(), ".cache");
const tools = process.env.TFWALK_TEST_TOOLS ?? path.join(cache, "tfwalk-tools");
const tfwalk = fileURLToPath(new URL("../dist/tfwalk.js", import.meta.url));
const directory = path.resolve(values.logs ?? mkdtempSync(path.join(tmpdir(), "tfwalk-what-if-")));

async function measure(seed, parallelism) {
  const log = path.join(directory, `${values.tool}-${values.instances}-seed${seed}-p${parallelism}.log`);
  if (!existsSync(log)) {
    await recordApply({
      terraform: path.join(tools, values.tool, "bin", values.tool),
      providers: path.join(tools, "providers/plugins"),
      configuration: randomConfiguration({ seed, instances: +values.instances, minSleepMs: 1000, maxSleepMs: 5000 }),
      parallelism,
      log,
    });
  }
  const { stdout } = await execaNode(tfwalk, ["report", log, "--json", "--parallelism", values.parallelism]);
  const [run] = JSON.parse(stdout).runs;
  return { parallelism, realMs: run.walks.at(-1).durationMs, whatIf: run.whatIf };
}

const rows = [];
for (const seed of numbers(values.seeds)) {
  const applies = [];
  for (const parallelism of settings) applies.push(await measure(seed, parallelism));
  for (const from of applies) {
    for (const { parallelism: to, realMs } of applies.filter((other) => other !== from)) {
      const predictedMs = from.whatIf.find(({ parallelism }) => parallelism === to).walkMs;
      const errorPercent = Math.round((predictedMs / realMs - 1) * 1000) / 10;
      rows.push({ seed, from: from.parallelism, to, predictedMs, realMs, errorPercent });
    }
  }
}
if (!values.logs) rmSync(directory, { recursive: true });

console.table(rows);
const summarise = (chosen) => {
  const errors = chosen.map((row) => Math.abs(row.errorPercent));
  const within = errors.filter((error) => error <= 10).length;
  return {
    predictions: errors.length,
    "within 10%": within,
    "median %": +median(errors).toFixed(1),
    "worst %": max(errors),
  };
};
console.table({
  upward: summarise(rows.filter((row) => row.to > row.from)),
  downward: summarise(rows.filter((row) => row.to < row.from)),
});
