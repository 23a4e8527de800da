// The main thread of `tfwalk run`. It starts the command before anything heavy is loaded, and then only relays
// signals: the tracing is in a worker, so that a crash, a hang or a full heap there cannot reach the command.

import { truncateSync } from "node:fs";
import { isReadByPrograms } from "@tfwalk/host/context/program-output";
import { reasonOf, tellUser } from "@tfwalk/host/terminal";
import { loadExitAtOnce } from "./exit-at-once.ts";
import { HeldLines } from "./held-lines.ts";
import { INHERITED_STDIO } from "./inheritance.ts";
import { installShims, moveTfPathToVariable, needsShims } from "./install-shims.ts";
import { removeNumberedLogs } from "./kept-log.ts";
import { logRouteFor, replacesUserLog, type UserLog, userLogOf, wantsLines } from "./log-settings.ts";
import type { RunOptions } from "./options.ts";
import { passOnKill } from "./pass-on-kill.ts";
import { kindOf, type ProgramKind } from "./program-kind.ts";
import { givenArguments, givenEnvironment } from "./raw-bytes.ts";
import { StuckThread, traceInWorker } from "./run-worker-host.ts";
import type { Launch } from "./spawn-exactly.ts";
import { removeAbandonedSpools } from "./spool/abandoned.ts";
import { openSpoolDirectory } from "./spool/choose-directory.ts";
import type { Marks } from "./spool/marks.ts";
import { SHARED, type Spool } from "./spool/spool.ts";
import { startGuard } from "./spool/start-guard.ts";
import { exitLike, supervise } from "./supervise.ts";
import { type TracedLaunch, tracedLaunch } from "./traced-launch.ts";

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

interface Opened extends TracedLaunch {
  spool: Spool;
  marks: Marks;
  kind: ProgramKind;
  /** The log that is owed to the user. */
  userLog?: UserLog;
}

function openSpool(given: Launch): Opened {
  const shimmed = needsShims(given.command, given.env);
  // The wrapper of setup-terraform has Terraform's name, and a shim behind it.
  const kind = kindOf(given.command, given.env, !shimmed);
  const route = logRouteFor(kind, given.env);
  const asked = userLogOf(given.env);
  const userLog = replacesUserLog(route) ? asked : undefined;
  const spool = openSpoolDirectory(
    { shims: shimmed || replacesUserLog(route), userLogFile: wantsLines(asked) && asked?.file !== undefined },
    lines.warn,
  );
  try {
    const marks = spool.createLog(SHARED, userLog);
    startGuard(spool, lines.warn);
    const [args, env] = moveTfPathToVariable(given.command, given.args, given.env);
    const traced = tracedLaunch(spool, SHARED, kind, { ...given, args, env }, process.cwd());
    if (shimmed && kind === "script") {
      const shims = attempt("all Terraform processes will share one log", () =>
        installShims(spool, env, traced.overrides),
      );
      Object.assign(traced.launch.env, shims);
    }
    return { ...traced, spool, marks, kind, userLog };
  } catch (error) {
    spool.remove();
    throw error;
  }
}

function whyNothingWasTraced(command: string, kind: ProgramKind): string {
  const hint = ". If it starts a Terraform up to 1.0, name that program itself, or its version in .terraform-version";
  return `nothing to trace: ${command} wrote no Terraform log${kind === "launcher" ? hint : ""}`;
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
  // A shim has a log of its own for what it says.
  lines.muted = !flags.asShim && isReadByPrograms(command, args);
  const [program = command, ...exactArgs] = givenArguments([command, ...args]);
  const given = { command: program, args: exactArgs, env: givenEnvironment(), stdio: INHERITED_STDIO };
  const opened = attempt("not tracing, because a temporary directory could not be set up", () => openSpool(given));
  const startedAtMs = Date.now();
  const child = supervise(opened?.launch ?? given);
  process.on("uncaughtException", warner("internal fault"));
  if (flags.asShim) passOnKill(child).catch(warner("a SIGKILL will not reach Terraform"));
  const protecting = opened?.protectDescendants(child.exit);
  const tidying = removeAbandonedSpools();
  const { keepLog } = flags;
  if (keepLog) attempt("cannot remove the logs of an earlier command", () => removeNumberedLogs(keepLog));

  // Not known if the tracing failed.
  let runs: number | undefined = 0;
  let logged = false;
  let isStuck = false;
  if (opened) {
    const { spool, marks, userLog } = opened;
    marks.set("writer", child.pid ?? 0);
    const willLog = child.pid !== undefined && (opened.kind === "current" || opened.kind === "old");
    const tracing = traceInWorker(
      { spool: spool.directory, command, args, flags, startedAtMs, willLog },
      child.exit,
      lines,
    ).catch((error) => {
      spool.stopTracing();
      isStuck = error instanceof StuckThread;
      return warner("tracing stopped")(error);
    });
    const copy = userLog && { spool, id: SHARED, marks, userLog, ended: child.exit, warn: lines.warn };
    const copying = copy && import("./user-log.ts").then(({ copyUserLog }) => copyUserLog(copy));
    [runs] = await Promise.all([tracing, copying?.catch(warner("cannot write TF_LOG")), protecting]);
    logged = spool.ids("kept").length > 0;
    const silent = runs === 0 && spool.tracing && !(await child.exit).failure;
    if (silent && !flags.quiet) lines.tell(whyNothingWasTraced(command, opened.kind));
    attempt(`cannot remove ${spool.directory}`, () => spool.remove());
  }
  const [exit] = await Promise.all([child.exit, tidying]);
  if (exit.failure) tellUser(exit.failure);
  else if (runs === 0) emptyOutputs([flags.out, logged ? undefined : keepLog]);
  exitLike(exit, isStuck ? await loadExitAtOnce() : undefined);
}
