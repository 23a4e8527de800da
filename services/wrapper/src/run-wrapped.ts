// The main thread of `tfwalk run`. It starts the command before anything heavy is loaded, and then only relays
// signals: the tracing is in a worker, so that a crash, a hang or a full heap there cannot reach the command.

import { truncateSync } from "node:fs";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { inheritedStdio } from "./inheritance.ts";
import { installShims, isTerraform, moveTfPathToVariable } from "./install-shims.ts";
import { logOverrides, userLogOf } from "./log-settings.ts";
import type { RunOptions } from "./options.ts";
import { traceInWorker } from "./run-worker-host.ts";
import { SHARED, Spool } from "./spool.ts";
import { exitLike, type Launch, supervise } from "./supervise.ts";
import { copyUserLog } from "./user-log.ts";

const warner =
  (what: string) =>
  (error: unknown): undefined =>
    void tellUser(`warning: ${what}: ${reasonOf(error)}`);

function attempt<Result>(what: string, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    return warner(what)(error);
  }
}

function tracedLaunch(spool: Spool, command: string, givenArgs: string[]): Pick<Launch, "args" | "env"> {
  const [args, env] = moveTfPathToVariable(command, givenArgs, process.env);
  const overrides = logOverrides(env, spool.logFile(SHARED));
  const shims = isTerraform(command)
    ? {}
    : attempt("all Terraform processes will share one log", () =>
        installShims(spool, new URL("./shim.js", import.meta.url), env, overrides),
      );
  return { args, env: { ...env, ...overrides, ...shims } };
}

/** An earlier trace left in `--out` would pass for this command's. */
function reportNoRun(command: string, { out, quiet }: RunOptions): void {
  if (!quiet) tellUser(`nothing to trace: ${command} wrote no Terraform log`);
  try {
    if (out) truncateSync(out);
  } catch {
    // There is none.
  }
}

export async function runWrapped(command: string, args: string[], flags: RunOptions): Promise<never> {
  const stdio = inheritedStdio();
  const spool = attempt("not tracing, for want of a temporary directory", Spool.create);
  const child = supervise({
    command,
    stdio,
    ...(spool ? tracedLaunch(spool, command, args) : { args, env: process.env }),
  });
  process.on("uncaughtException", warner("internal fault"));

  const userLog = userLogOf(process.env);
  const [runs] = await Promise.all([
    spool &&
      traceInWorker({ spool: spool.directory, command, args, flags }, child.exit).catch(warner("tracing stopped")),
    spool && userLog && copyUserLog(spool.logFile(SHARED), userLog, child.exit).catch(warner("cannot write TF_LOG")),
  ]);
  const exit = await child.exit;
  attempt(`cannot remove ${spool?.directory}`, () => spool?.remove());
  if (exit.failure) tellUser(exit.failure);
  else if (runs === 0) reportNoRun(command, flags);
  exitLike(exit);
}
