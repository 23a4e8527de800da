#!/usr/bin/env node
// The entry point of the package and of the executable. Each program is loaded only when it is the one to run.
import { INTERNAL, type InternalProgram, isExecutable } from "@tfwalk/host/self";

const INTERNAL_PROGRAMS: Record<InternalProgram, () => unknown> = {
  echo: () => process.stdin.pipe(process.stdout),
  "history-expected": () => import("@tfwalk/export/history/expected"),
  "history-maintenance": () => import("@tfwalk/export/history/maintenance"),
  "serve-worker": () => import("@tfwalk/server/threads/worker"),
  shim: () => import("@tfwalk/wrapper/shim"),
  "spool-guard": () => import("@tfwalk/wrapper/spool/guard"),
};

const QUICK_COMMANDS = ["run", "as-shim", "runs", "top", "report", "diff", "trace", "trends", "summary", "estimate"];

const [, internal] = Object.entries(INTERNAL_PROGRAMS).find(([name]) => process.argv[2] === INTERNAL + name) ?? [];
const isQuick = QUICK_COMMANDS.includes(process.argv[2] ?? "");
const passesNothingOn = internal === INTERNAL_PROGRAMS["spool-guard"];
// In the package, the quick program is a script that begins with its own copy of the module.
const hasOwnCopy = isQuick && !isExecutable;
// It notes which descriptors were inherited, so it is loaded before anything is opened.
if (!passesNothingOn && !hasOwnCopy) await import("@tfwalk/wrapper/inheritance");
if (internal) {
  process.argv.splice(2, 1);
  await internal();
} else if (isQuick) {
  const { executeQuickly } = await import("./quick-program.ts");
  await executeQuickly();
} else await import("./program.ts");
