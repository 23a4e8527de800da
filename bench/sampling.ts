// What sampling a run's processes costs while the run waits, with few of them and with a thousand.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { LinuxTree } from "../packages/host/src/processes/linux-tree.ts";
import { Sampler } from "../packages/host/src/processes/sampler.ts";
import { startMuteListener } from "../test/support/mute-listener.ts";
import { program } from "../test/support/programs.ts";
import { requiredProviders } from "../test/support/workspace.ts";
import type { Row } from "./pipeline-support.ts";

const SETTLING_MS = 10_000;
const MEASURED_MS = 60_000;
const POLL_MS = 100;

const cpuMsOf = (pid: number): number =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (total, thread) => total + Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10) / 1e6,
    0,
  );

/** A sampler of this process's own, on the wrapped Terraform, polled as the wrapper polls its own. */
async function samplingMs(terraform: number, forMs: number): Promise<number> {
  const sampler = new Sampler(terraform, new LinuxTree(terraform));
  let usedMs = 0;
  for (const endMs = performance.now() + forMs; performance.now() < endMs; await sleep(POLL_MS)) {
    const before = process.cpuUsage();
    await sampler.sample();
    const { user, system } = process.cpuUsage(before);
    usedMs += (user + system) / 1000;
  }
  return usedMs;
}

async function row(children: number, { tfwalk, directory, env }): Promise<Row> {
  const cwd = path.join(directory, `sampling-${children}`);
  const listener = await startMuteListener({ drops: false });
  mkdirSync(cwd);
  writeFileSync(path.join(cwd, "wait.sh"), `for n in $(seq ${children}); do sleep 600 & done; wait`);
  writeFileSync(
    path.join(cwd, "main.tf"),
    `${requiredProviders("http", "external")}
    data "http" "api" { url = "http://127.0.0.1:${listener.port}/" }
    data "external" "helper" { program = ["sh", "wait.sh"] }`,
  );
  const options = { cwd, env, extendEnv: false };
  await execa(program("terraform"), ["init", `-plugin-dir=${program("providers")}`], options);
  const run = execa("node", [tfwalk, "run", "--", program("terraform"), "plan"], {
    ...options,
    detached: true,
    reject: false,
  });
  try {
    await sleep(SETTLING_MS);
    const { pid: terraform } = (await new LinuxTree(run.pid).read()).find((each) => each.program === "terraform");
    const beforeMs = cpuMsOf(run.pid);
    const share = (await samplingMs(terraform, MEASURED_MS)) / MEASURED_MS;
    const wholeShare = (cpuMsOf(run.pid) - beforeMs) / MEASURED_MS;
    const [, peakKb] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${run.pid}/status`, "utf8"));
    return {
      work: `Sampling a plan that waits on an API and on ${children.toLocaleString("en")} of its own processes`,
      baseline: "One core",
      measured: `${(share * 100).toFixed(2)}%; all of tfwalk ${(wholeShare * 100).toFixed(2)}%, in ${Math.round(peakKb / 1000)} MB`,
      target: "Under 1%",
      holds: share < 0.01,
    };
  } finally {
    process.kill(-run.pid, "SIGKILL");
    await Promise.all([run, listener.close()]);
  }
}

export const measure = async (options): Promise<Row[]> => [await row(1, options), await row(1000, options)];
