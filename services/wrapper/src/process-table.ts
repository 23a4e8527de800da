import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  name: string;
}

function fromProc(): ProcessRow[] {
  return readdirSync("/proc").flatMap((entry) => {
    if (!/^\d+$/.test(entry)) return [];
    try {
      const [, name = "", parent, group] =
        /\((.*)\) \S (\d+) (\d+)/s.exec(readFileSync(`/proc/${entry}/stat`, "utf8")) ?? [];
      return [{ pid: Number(entry), parent: Number(parent), group: Number(group), name }];
    } catch {
      return [];
    }
  });
}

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
export function startOf(pid: number | "self"): number | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19]);
  } catch {
    return undefined;
  }
}

/** Whether another process that started at that tick or later was given this text in a variable. For Linux. */
export function isInherited(text: string, sinceTick: number): boolean {
  return readdirSync("/proc").some((entry) => {
    const pid = Number(entry);
    try {
      // Older ones are not asked: the answer can wait for as long as a process is stuck on a disk.
      if (!pid || pid === process.pid || (startOf(pid) ?? -1) < sinceTick) return false;
      return readFileSync(`/proc/${pid}/environ`).includes(text);
    } catch {
      return false;
    }
  });
}

/** In a container whose first process reaps nothing, an orphan that has ended stays listed for good. */
function isZombie(pid: number): boolean {
  try {
    return /\) Z [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !isZombie(pid);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
