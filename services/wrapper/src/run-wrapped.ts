// The main thread of `tfwalk run`. It starts the command before anything heavy is loaded, and then only relays
// signals: the tracing is in a worker, so that a crash, a hang or a full heap there cannot reach the command.

import { truncateSync } from "node:fs";
import { isReadByPrograms } from "@tfwalk/context/program-output";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { HeldLines } from "./held-lines.ts";
import { inheritedStdio } from "./inheritance.ts";
import { installShims, moveTfPathToVariable, needsShims } from "./install-shims.ts";
import { logOverrides, type UserLog, userLogOf, wantsLines } from "./log-settings.ts";
import type { RunOptions } from "./options.ts";
import { passOnKill } from "./pass-on-kill.ts";
import { traceInWorker } from "./run-worker-host.ts";
import type { Marks } from "./spool/marks.ts";
import { placeSpool } from "./spool/place.ts";
import { SHARED, type Spool } from "./spool/spool.ts";
import { startGuard } from "./spool/start-guard.ts";
import { exitLike, type Launch, supervise } from "./supervise.ts";

const lines = new HeldLines();

const warner =
  (what: string) =>
  (error: unknown): undefined =>
    void lines.warn(`${what}: ${reasonOf(error)}`);

function attempt<Result>(what: string, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    return warner(what)(error);
  }
}

function openSpool(command: string, userLog: UserLog | undefined): { spool: Spool; marks: Marks } {
  const needs = { shims: needsShims(command), userLogFile: wantsLines(userLog) && userLog?.file !== undefined };
  const spool = placeSpool(needs, lines.warn);
  try {
    const marks = spool.createLog(SHARED, userLog);
    startGuard(spool, new URL("./spool-guard.js", import.meta.url), lines.warn);
    return { spool, marks };
  } catch (error) {
    spool.remove();
    throw error;
  }
}

function tracedLaunch(spool: Spool, command: string, givenArgs: string[]): Pick<Launch, "args" | "env"> {
  const [args, env] = moveTfPathToVariable(command, givenArgs, process.env);
  const overrides = logOverrides(env, spool.file(SHARED, "log"));
  const shims = attempt("all Terraform processes will share one log", () =>
    needsShims(command) ? installShims(spool, new URL("./shim.js", import.meta.url), env, overrides) : {},
  );
  return { args, env: { ...env, ...overrides, ...shims } };
}

/** What an earlier command left in these would pass for this one's. */
function emptyOutputs(files: (string | undefined)[]): void {
  for (const file of files) {
    try {
      if (file) truncateSync(file);
    } catch {
      // There is none.
    }
  }
}

export async function runWrapped(command: string, args: string[], flags: RunOptions): Promise<never> {
  const stdio = inheritedStdio();
  // A shim has a log of its own for what it says.
  lines.muted = !flags.asShim && isReadByPrograms(command, args);
  const userLog = userLogOf(process.env);
  const opened = attempt("not tracing, for want of a temporary directory", () => openSpool(command, userLog));
  const startedAtMs = Date.now();
  const child = supervise({
    command,
    stdio,
    ...(opened ? tracedLaunch(opened.spool, command, args) : { args, env: process.env }),
  });
  process.on("uncaughtException", warner("internal fault"));
  if (flags.asShim) passOnKill(child).catch(warner("a SIGKILL will not reach Terraform"));

  // Not known if the tracing failed.
  let runs: number | undefined = 0;
  let logged = false;
  if (opened) {
    const { spool, marks } = opened;
    marks.set("writer", child.pid ?? 0);
    const tracing = traceInWorker(
      { spool: spool.directory, command, args, flags, startedAtMs },
      child.exit,
      lines,
    ).catch((error) => {
      spool.stopTracing();
      return warner("tracing stopped")(error);
    });
    const copy = userLog && { spool, id: SHARED, marks, userLog, ended: child.exit, warn: lines.warn };
    const copying = copy && import("./user-log.ts").then(({ copyUserLog }) => copyUserLog(copy));
    [runs] = await Promise.all([tracing, copying?.catch(warner("cannot write TF_LOG")), child.exit]);
    logged = spool.ids("kept").length > 0;
    const silent = runs === 0 && spool.tracing && !(await child.exit).failure;
    if (silent && !flags.quiet) lines.tell(`nothing to trace: ${command} wrote no Terraform log`);
    attempt(`cannot remove ${spool.directory}`, () => spool.remove());
  }
  const exit = await child.exit;
  if (exit.failure) tellUser(exit.failure);
  else if (runs === 0) emptyOutputs([flags.out, logged ? undefined : flags.keepLog]);
  exitLike(exit);
}
