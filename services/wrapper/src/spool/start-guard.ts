import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { internalArguments } from "@tfwalk/host/self";
import type { Spool } from "./spool.ts";

const RESTART_MS = 200;
const MAX_RESTARTS = 10;

/** Starts the spool's guard, and again if it is killed. Throws if it cannot be started. */
export function startGuard(spool: Spool, warn: (line: string) => void, restarts = 0): void {
  const guard = spawn(process.execPath, internalArguments("spool-guard", spool.directory), {
    cwd: "/",
    env: { PATH: process.env.PATH },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
    windowsHide: true,
  });
  guard.on("error", () => {});
  if (guard.pid === undefined) throw new Error("the process that guards the disk did not start");
  createInterface(guard.stdout).on("line", warn);
  guard.on("exit", () => {
    if (restarts < MAX_RESTARTS) setTimeout(() => startGuard(spool, warn, restarts + 1), restarts * RESTART_MS);
    else warn("nothing guards the disk any more: the process that watches its free space keeps exiting");
  });
}
