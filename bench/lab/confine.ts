// Gives a run fewer cores or less memory than the machine has.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

export interface Confinement {
  cores?: number;
  memoryBytes?: number;
}

/** The machine does not allow it. That says nothing about tfwalk. */
export class CannotConfine extends Error {}

/** It is made beneath this process's own group, whose limits still hold. */
function makeMemoryGroup(bytes: number): string {
  const memberships = readFileSync("/proc/self/cgroup", "utf8");
  const first = /^\d+:memory:(.*)$/m.exec(memberships)?.[1];
  const group = `/sys/fs/cgroup${first ? `/memory${first}` : /^0::(.*)$/m.exec(memberships)[1]}/tfwalk-lab-${randomUUID()}`;
  const [limit, swap] = first ? ["limit_in_bytes", "swappiness"] : ["max", "swap.max"];
  mkdirSync(group);
  try {
    writeFileSync(`${group}/memory.${limit}`, String(bytes), { flag: "r+" });
    if (existsSync(`${group}/memory.${swap}`)) writeFileSync(`${group}/memory.${swap}`, "0");
  } catch (error) {
    rmdirSync(group);
    throw error;
  }
  return group;
}

/** `prefix` goes before the command. */
export function confine({ cores, memoryBytes }: Confinement = {}) {
  if (cores && process.platform !== "linux") throw new CannotConfine("only Linux has taskset");
  let group: string | undefined;
  try {
    group = memoryBytes && makeMemoryGroup(memoryBytes);
  } catch (error) {
    throw new CannotConfine(`no control group can be made: ${error.message}`);
  }
  return {
    prefix: [
      ...(group ? ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', group] : []),
      ...(cores ? ["taskset", "-c", `0-${cores - 1}`] : []),
    ],
    async release() {
      if (!group) return;
      // A group with a process in it cannot be removed, and the wrapper's guard outlives the wrapper for a moment.
      for (let tries = 0; tries < 100 && readFileSync(`${group}/cgroup.procs`, "utf8"); tries++) await setTimeout(100);
      rmdirSync(group);
    },
  };
}
