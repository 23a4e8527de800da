// The cores and the memory that a process may use, under either version of Linux's control groups.
import { availableParallelism, totalmem } from "node:os";
import path from "node:path";
import type { Machine } from "@tfwalk/model";
import { fieldIn, readText } from "./proc.ts";

/** Its group's directory and those above it, whose limits hold too. */
function groupsOf(proc: string, pid: number, controller: string): string[] {
  const memberships = (readText(`${proc}/${pid}/cgroup`) ?? "")
    .split("\n")
    .map((line) => /^\d+:([^:]*):(.*)$/.exec(line));
  const own = memberships.find((each) => each?.[1]?.split(",").includes(controller));
  const group = (own ?? memberships.find((each) => each?.[1] === ""))?.[2];
  const mounts = (readText(`${proc}/self/mountinfo`) ?? "").matchAll(
    /^(?:\S+ ){3}(\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/gm,
  );
  const [, root, mount] =
    [...mounts].find(([, , , type, options]) =>
      own ? options?.split(",").includes(controller) : type === "cgroup2",
    ) ?? [];
  if (!group || !root || !mount) return [];
  // A container is shown only its own group, as the mount's root.
  const names = path.relative(root, group).split("/").filter(Boolean);
  if (names[0] === "..") return [mount];
  return [...names.map((_, up) => path.join(mount, ...names.slice(0, names.length - up))), mount];
}

/** "max" and -1 are no limit. */
const least = (values: number[]): number => Math.min(...values.filter((value) => value > 0));

function quotaIn(group: string): number {
  const [quota, period] =
    readText(`${group}/cpu.max`)?.split(" ") ??
    ["quota", "period"].map((name) => readText(`${group}/cpu.cfs_${name}_us`));
  return Number(quota) / Number(period);
}

const memoryLimitIn = (group: string): number =>
  Number(readText(`${group}/memory.max`) ?? readText(`${group}/memory.limit_in_bytes`));

/** As `taskset` or a container's set of cores leaves them. */
function allowedCores(proc: string, pid: number): number {
  const mask = /^Cpus_allowed:\s+([\da-f,]+)$/m.exec(readText(`${proc}/${pid}/status`) ?? "")?.[1];
  const allowed =
    mask &&
    BigInt(`0x${mask.replaceAll(",", "")}`)
      .toString(2)
      .replaceAll("0", "").length;
  // The mask can have cores that are not online.
  return least([Number(allowed), availableParallelism()]);
}

export function machineOf(pid: number, proc = "/proc"): Machine {
  const [allowed, quota] = [allowedCores(proc, pid), least(groupsOf(proc, pid, "cpu").map(quotaIn))];
  return {
    cores: Math.round(Math.min(allowed, quota) * 100) / 100,
    ...(quota <= allowed && { quota: true }),
    memoryLimitBytes: least([totalmem(), ...groupsOf(proc, pid, "memory").map(memoryLimitIn)]),
    ...((process.env.GOGC || process.env.GOMEMLIMIT) && { tunesGc: true }),
  };
}

/** Counts the kills for memory in the process's group, or on the machine where the group keeps no count. */
export function memoryKillCounter(pid: number, proc = "/proc"): (() => number | undefined) | undefined {
  const files = groupsOf(proc, pid, "memory").flatMap((group) => [
    `${group}/memory.events`,
    `${group}/memory.oom_control`,
  ]);
  const count = (file: string) => fieldIn(readText(file), "oom_kill");
  const file = [...files, `${proc}/vmstat`].find((each) => count(each) !== undefined);
  return file === undefined ? undefined : () => count(file);
}
