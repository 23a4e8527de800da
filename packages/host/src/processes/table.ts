import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { readText, statOf } from "./proc.ts";

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  name: string;
}

const fromProc = (): ProcessRow[] =>
  readdirSync("/proc").flatMap((entry) => {
    const stat = /^\d+$/.test(entry) ? statOf(Number(entry)) : undefined;
    return stat ? { pid: Number(entry), parent: stat.parent, group: stat.group, name: stat.command } : [];
  });

function fromPs(): ProcessRow[] {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,pgid=,comm="], { encoding: "utf8", timeout: 1000 });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(.*)$/gm)].map(([, pid, parent, group, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    name: path.basename(command),
  }));
}

/** Empty where it cannot be read. Linux images often have no `ps`. */
export function processTable(): ProcessRow[] {
  try {
    return process.platform === "linux" ? fromProc() : fromPs();
  } catch {
    return [];
  }
}

/** The arguments after the program's name, as one text. */
export function argumentsOf(pid: number): string | undefined {
  try {
    if (process.platform === "linux") return readFileSync(`/proc/${pid}/cmdline`, "utf8").replace(/^[^\0]*\0/, "");
    return execFileSync("ps", ["-o", "args=", "-p", `${pid}`], { encoding: "utf8", timeout: 1000 }).replace(/^\S*/, "");
  } catch {
    return undefined;
  }
}

/** In ticks since the machine started. Only Linux tells. */
export const startOf = (pid: number | "self"): number | undefined => statOf(pid)?.startTick;

/** Not even PATH shows of another user's process, or of one that has written its title over them. */
const variablesOf = (pid: number): string => readText(`/proc/${pid}/environ`) ?? "";

/** As the first of any processes that a command left behind is. A user's own systemd adopts them too. */
function isOrphan(pid: number): boolean {
  const stat = statOf(pid);
  return stat !== undefined && !stat.ended && (stat.parent === 1 || statOf(stat.parent)?.command === "systemd");
}

/** Whether another process that started at that tick or later may have been given this text in a variable. For Linux. */
export function isInherited(text: string, sinceTick: number): boolean {
  return readdirSync("/proc").some((entry) => {
    const pid = Number(entry);
    // Older ones are not asked: the answer can wait for as long as a process is stuck on a disk.
    if (!pid || pid === process.pid || (startOf(pid) ?? -1) < sinceTick) return false;
    const variables = variablesOf(pid);
    return variables.includes(text) || (!variables.includes("PATH=") && isOrphan(pid));
  });
}

export function isAlive(pid: number): boolean {
  try {
    // In a container whose first process reaps nothing, an orphan that has ended stays listed for good.
    return process.kill(pid, 0) && !statOf(pid)?.ended;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
