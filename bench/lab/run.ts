// Runs a drawn case on the real programs, from nothing, and has tfwalk report on it.
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import type { AdviceId } from "@tfwalk/analysis/report-types";
import { sum } from "d3-array";
import { execa } from "execa";
import { program } from "../../test/support/find-program.ts";
import { startMuteListener } from "../../test/support/mute-listener.ts";
import { freePort } from "../../test/support/ports.ts";
import { makeCertificate } from "../../test/support/server-process.ts";
import { startStateBackend } from "../../test/support/state-backend.mjs";
import { isolatedEnv, tfwalk, tfwalkScript, writeFiles } from "../../test/support/workspace.ts";
import { APPLY } from "./cause.ts";
import { confine } from "./confine.ts";
import type { Drawn } from "./draw.ts";
import { startStandIn } from "./stand-in.ts";

export interface Followed {
  id: AdviceId;

  flags: string[];
}

async function record(drawn: Drawn, cwd: string, followed?: Followed): Promise<void> {
  const fault = drawn.lifted?.[followed?.id] ?? drawn.fault;
  const { prefix, release } = confine(drawn.confined?.(followed?.id));
  let isFaulty = false;
  const standIn = await startStandIn(
    (request) => (isFaulty ? fault?.(request) : undefined),
    drawn.tls ? await makeCertificate(cwd) : undefined,
  );
  const backend = await startStateBackend("http", (...asked) => (isFaulty ? drawn.backendFault?.(...asked) : {}));
  const dropping = await startMuteListener({ drops: true });
  const run = ([file, ...args]: string[], env = {}) =>
    execa(file, args, { cwd, env: isolatedEnv(cwd, env), extendEnv: false, stdin: "ignore", timeout: 180_000 });
  const tool = program(drawn.tool);
  try {
    const setting = { url: standIn.url, backendBlock: backend.block(), closedPort: await freePort() };
    writeFiles(cwd, drawn.files({ ...setting, droppingPort: dropping.port, followed: followed?.id }));
    await run([tool, "init", `-plugin-dir=${program("providers")}`, `-plugin-dir=${program("lab-providers")}`]);
    if (drawn.applied) await run([tool, ...APPLY]);
    isFaulty = true;
    const wrapper = drawn.wrapped ? [process.execPath, tfwalkScript, "run", "--"] : [];
    const env = drawn.wrapped ? {} : { TF_LOG: "trace", TF_LOG_PATH: "run.log" };
    for (const [command, ...args] of drawn.commands) {
      const flags = [`-parallelism=${drawn.slots}`, ...(followed?.flags ?? [])];
      await run([...prefix, ...wrapper, tool, command, ...flags, ...args], env).catch((error) => {
        if (!drawn.fails) throw error;
      });
    }
  } finally {
    standIn.close();
    backend.close();
    await dropping.close();
    await release();
  }
}

/** The findings are the job's where there is one. The time between two commands is not counted. */
export async function runAndReport(drawn: Drawn, cwd: string, followed?: Followed) {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  await record(drawn, cwd, followed);
  const log = drawn.wrapped ? [] : [path.join(cwd, "run.log")];
  const { stdout } = await tfwalk(["report", ...log, "--json", "--chdir", cwd], { cwd, reject: true });
  writeFiles(cwd, { "report.json": stdout });
  const { runs, job } = JSON.parse(stdout);
  return { findings: (job ?? runs.at(-1)).findings, durationMs: sum(runs, (each) => each.durationMs) };
}
