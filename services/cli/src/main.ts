#!/usr/bin/env node
// The entry point of the package and of the executable. Each program is loaded only when it is the one to run.
import "@tfwalk/wrapper/inheritance";
import { INTERNAL, type InternalProgram } from "@tfwalk/host/self";

const INTERNAL_PROGRAMS: Record<InternalProgram, () => unknown> = {
  echo: () => process.stdin.pipe(process.stdout),
  "history-expected": () => import("@tfwalk/export/history/expected"),
  "history-maintenance": () => import("@tfwalk/export/history/maintenance"),
  "serve-worker": () => import("@tfwalk/server/threads/worker"),
  shim: () => import("@tfwalk/wrapper/shim"),
  "spool-guard": () => import("@tfwalk/wrapper/spool/guard"),
};

const QUICK_COMMANDS = ["run", "as-shim", "runs", "top", "report", "diff", "trace"];

const [, internal] = Object.entries(INTERNAL_PROGRAMS).find(([name]) => process.argv[2] === INTERNAL + name) ?? [];
if (internal) {
  process.argv.splice(2, 1);
  await internal();
} else if (QUICK_COMMANDS.includes(process.argv[2] ?? "")) {
  const { executeQuickly } = await import("./quick-program.ts");
  await executeQuickly();
} else await import("./program.ts");
