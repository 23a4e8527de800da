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

/** Those after the name, which may hold spaces. */
function statFields(pid: number | "self"): string[] {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** In ticks since the machine started. Only Linux tells. */
export function startOf(pid: number | "self"): number | undefined {
  try {
    return Number(statFields(pid)[19]);
  } catch {
    return undefined;
  }
}

/** Not even PATH shows of another user's process, or of one that has written its title over them. */
function variablesOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/environ`, "utf8");
  } catch {
    return "";
  }
}

/** As the first of any processes that a command left behind is. A user's own systemd adopts them too. */
function isOrphan(pid: number): boolean {
  try {
    const [state, parent] = statFields(pid);
    return state !== "Z" && (parent === "1" || readFileSync(`/proc/${parent}/comm`, "latin1") === "systemd\n");
  } catch {
    return false;
  }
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

/** In a container whose first process reaps nothing, an orphan that has ended stays listed for good. */
function isZombie(pid: number): boolean {
  try {
    return statFields(pid)[0] === "Z";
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
