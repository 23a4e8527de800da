// A look at a mount that hangs never returns, and Node cannot exit while any of its threads waits. So a shell looks.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { orNothing } from "./proc.ts";

const LOOK = 'while IFS= read -r file; do if [ -f "$file" ]; then printf y; else printf n; fi; done';
const MAX_WAITING = 1000;
const MAX_PATH = 4096;

const waiting: ((exists: boolean) => void)[] = [];
let shell: ChildProcessByStdio<Socket, Socket, null> | undefined;

/** It ends with its input, when this process does. */
function startShell() {
  const env = { PATH: "" };
  const started = spawn("/bin/sh", ["-c", LOOK], { cwd: "/", env, detached: true, stdio: ["pipe", "pipe", "ignore"] });
  const { stdin, stdout } = started as NonNullable<typeof shell>;
  started.on("error", () => {}).unref();
  // In the executable it is no socket, and keeps no process alive.
  stdin?.on("error", () => {}).unref?.();
  stdout?.unref();
  stdout?.on("data", (answers: Buffer) => {
    for (const answer of answers.toString()) waiting.shift()?.(answer === "y");
  });
  return started as NonNullable<typeof shell>;
}

/** It never settles if there is no shell, or once a look has hung. */
export async function isFile(file: string): Promise<boolean> {
  if (waiting.length >= MAX_WAITING || file.length > MAX_PATH || file.includes("\n")) return false;
  // Most failures to start come as an event, but a want of memory is thrown.
  shell ??= orNothing(startShell);
  if (!shell) return false;
  shell.stdin?.write(`${file}\n`);
  return new Promise((resolve) => waiting.push(resolve));
}
