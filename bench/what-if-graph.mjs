// Seeded random graphs of sleeping resources, and real applies of them.
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { randomInt, randomLcg } from "d3-random";
import { execa } from "execa";

/** Blocks of one to three instances, each block waiting on up to two earlier ones. */
export function randomConfiguration({ seed, instances, minSleepMs, maxSleepMs }) {
  const between = (min, max) => draw(min, max + 1)();
  const draw = randomInt.source(randomLcg(seed));
  const blocks = [];
  for (let left = instances; left > 0; ) {
    const count = Math.min(left, between(0, 3) === 0 ? between(2, 3) : 1);
    const sleeps = Array.from({ length: count }, () => `${between(minSleepMs, maxSleepMs)}ms`);
    const edges = blocks.length === 0 ? 0 : Math.max(0, between(-1, 2));
    const waitsOn = new Set(Array.from({ length: edges }, () => `time_sleep.r${between(0, blocks.length - 1)}`));
    blocks.push(`resource "time_sleep" "r${blocks.length}" {
  count           = ${count}
  create_duration = ${JSON.stringify(sleeps)}[count.index]
  depends_on      = [${[...waitsOn].join(", ")}]
}
`);
    left -= count;
  }
  const providers = 'time = { source = "registry.terraform.io/hashicorp/time" }';
  return `terraform {\n  required_providers {\n    ${providers}\n  }\n}\n${blocks.join("")}`;
}

/** Applies the configuration from an empty state. The log appears only once the apply has succeeded. */
export async function recordApply({ terraform, providers, configuration, parallelism, log }) {
  const cwd = `${log}.work`;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  writeFileSync(path.join(cwd, "main.tf"), configuration);
  const run = (args, env) =>
    execa(terraform, args, { cwd, extendEnv: false, env: { HOME: cwd, CHECKPOINT_DISABLE: "1", ...env } });
  await run(["init", "-input=false", `-plugin-dir=${providers}`]);
  const partial = path.join(cwd, "apply.log");
  await run(["apply", "-auto-approve", `-parallelism=${parallelism}`], { TF_LOG: "trace", TF_LOG_PATH: partial });
  renameSync(partial, log);
  rmSync(cwd, { recursive: true });
}
