import { spawn } from "node:child_process";
import { internalArguments } from "@tfwalk/host/self";
import { stateDirectory } from "@tfwalk/host/state-directory";

/** Maintenance can take minutes, so it has a process that nothing waits for, and that holds none of this one's streams. */
export function startMaintenance(state: string | undefined): void {
  const given = internalArguments("history-maintenance", stateDirectory(state));
  spawn(process.execPath, given, { cwd: "/", detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
