// How a program is started so that its log reaches the spool, and so that what it starts in turn comes to no harm.
import { readFileSync, statSync } from "node:fs";
import { devNull } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findPrograms, realProgram, scriptText } from "./find-program.ts";
import { toolsOnPath } from "./install-shims.ts";
import { chooseInterpreter } from "./interpreter.ts";
import { SPOOL_VARIABLE } from "./lasting/script.ts";
import { logOverrides, logRouteFor, replacesUserLog, userLogOf, wantsLines } from "./log-settings.ts";
import type { ProgramKind } from "./program-kind.ts";
import { changesTo, provisionerLines, shimScript, tracingLines } from "./shim-script.ts";
import type { Launch } from "./spawn-exactly.ts";
import type { Spool } from "./spool/spool.ts";

const POLL_MS = 5;
/** Terraform's version is among its first lines. */
const BANNER_BYTES = 4096;
/** A wrapper that starts the second program of its name on PATH would, behind a shim, start itself for ever. */
const LISTS_PROGRAMS = /\b(type|which|whence) +(-\w+ +)*-\w*a/;

export interface TracedLaunch {
  launch: Launch;
  /** The log's variables that were changed. */
  overrides: NodeJS.ProcessEnv;
  /** To be called once it has started. It ends after the exit, and never fails. */
  protectDescendants(exit: Promise<unknown>): Promise<unknown>;
}

/** The process that logs this line is the last of Terraform's own to open the log. */
const hasBegun = (log: string): boolean =>
  statSync(log).size > BANNER_BYTES || readFileSync(log, "latin1").includes(" version: ");

async function untilBegun(log: string, exit: Promise<unknown>): Promise<void> {
  let ended = false;
  void exit.then(() => {
    ended = true;
  });
  while (!ended && !hasBegun(log)) await Promise.race([exit, sleep(POLL_MS)]);
}

/** Provisioners inherit the log's path. It is a link, which is turned to where they can open it and do no harm. */
async function divertLink(spool: Spool, id: string, { args, env }: Launch, exit: Promise<unknown>): Promise<void> {
  // `init` runs no provisioner, and opens the log again for its downloads.
  if (args.includes("init")) await exit;
  const userLog = userLogOf(env);
  try {
    await untilBegun(spool.file(id, "log"), exit);
  } finally {
    // They log at trace level, which only a user who asked for that may get.
    spool.shims.link(id, (userLog?.coreLevel === 0 && userLog.providerLevel === 0 && userLog.file) || devNull);
  }
}

/** `given` has the user's own environment. The log must have been made. `root` is where the wrapped command began. */
export function tracedLaunch(spool: Spool, id: string, kind: ProgramKind, given: Launch, root: string): TracedLaunch {
  const route = logRouteFor(kind, given.env);
  const { shims } = spool;
  const log = spool.file(id, "log");
  // The spool's name is free once it has gone, and another user could put a file there for a Terraform left behind.
  const linked = process.platform !== "win32";
  const overrides = logOverrides(route, given.env, linked ? shims.link(id, log) : log);
  const launch: Launch = { ...given, env: { ...given.env, ...overrides, [SPOOL_VARIABLE]: spool.directory } };
  // Providers and provisioners have no use for it, and may print it or keep it in the state. A script may run tfwalk.
  if (kind !== "script") delete launch.env.TFWALK_TOKEN;

  const bin = shims.pathOf(id);
  const [program] = findPrograms(given.command, given.env);
  const launcherText = scriptText(realProgram(given.command, given.env) ?? "");
  const shimmed =
    replacesUserLog(route) && program && !LISTS_PROGRAMS.test(launcherText ?? "") && !bin.includes(path.delimiter);
  const tools = shimmed ? toolsOnPath(given.env, [path.basename(program)]) : [];
  if (program && tools.length > 0) {
    Object.assign(launch, { command: program, argv0: given.command });
    launch.env.PATH = `${bin}${path.delimiter}${given.env.PATH}`;
  }

  /** In this log, a provisioner's Terraform would pass for this project's, and its lines could not be told from this run's. */
  async function shimForProvisioners(exit: Promise<unknown>): Promise<void> {
    const interpreter = chooseInterpreter(shims.directory);
    const lines = [
      ...provisionerLines(spool.directory, log),
      ...tracingLines(spool.directory, root, changesTo(given.env, overrides)),
    ];
    // It may search PATH in a way that its text does not show.
    if (launcherText !== undefined) await untilBegun(log, exit);
    shims.writeShims(
      id,
      tools.map((tool) => [tool, shimScript(interpreter, tool, bin, lines)]),
    );
  }

  // A launcher may start another Terraform later. A user who asked for a log is owed a provisioner's lines too.
  const isDiverted = kind === "old" || (kind === "current" && !wantsLines(userLogOf(given.env)));
  const protectDescendants = (exit: Promise<unknown>): Promise<unknown> =>
    Promise.allSettled([
      linked && isDiverted && divertLink(spool, id, given, exit),
      tools.length > 0 && shimForProvisioners(exit),
      exit,
    ]);
  return { launch, overrides, protectDescendants };
}
