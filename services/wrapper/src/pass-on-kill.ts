import { spawn } from "node:child_process";
import type { Supervised } from "./supervise.ts";

/**
 * SIGKILL cannot be relayed, yet a script that sends it to this pid takes Terraform for dead. So a shell waits on a
 * pipe, and passes the kill on if the pipe closes unannounced.
 */
export async function passOnKill({ pid, exit }: Supervised): Promise<void> {
  if (!pid) return;
  const script = 'trap "" INT TERM HUP QUIT USR1 USR2 ALRM; read _ || kill -KILL "$0"';
  const guard = spawn("/bin/sh", ["-c", script, `${pid}`], { cwd: "/", env: {}, stdio: ["pipe", "ignore", "ignore"] });
  guard.on("error", () => {});
  const callOff = (): void => void guard.kill("SIGKILL");
  process.on("exit", callOff);
  await exit.then(callOff);
}
