import { existsSync } from "node:fs";
import { nameProcess, scriptOf } from "./naming.ts";
import { ageMsOf, childrenOf, lastPid, memoryOf, openFilesOf, type Stat, statOf, waitedMsOf } from "./proc.ts";
import { type Descendant, MAX_PROCESSES, type ProcessTree } from "./tree.ts";

interface Known {
  /** Absent if it cannot be read, as one of another user. Its children may still be. */
  process?: Descendant;
  stat: Stat;
  children: number[];
}

/** Terraform opens its log among its first files. */
const FIRST_FILES = 32;
/** A Go program's housekeeping uses a tick now and then. */
const AT_WORK_MS = 20;
/** A process has its number before its parent lists it, so a number that stays the same does not prove that a list is whole. */
const LIST_AGAIN_US = 2e6;

/** The Terraform that writes this log: the process itself, or the nearest under it, as behind a version manager. */
export function findWriter(pid: number, log: string): number | undefined {
  const found = new Set([pid]);
  for (const each of found) {
    if (openFilesOf(each, FIRST_FILES).includes(log)) return each;
    if (found.size < MAX_PROCESSES) for (const child of childrenOf(each)) found.add(child);
  }
  return undefined;
}

/** Reads only what may have changed, so that a run that waits costs next to nothing. */
export class LinuxTree implements ProcessTree {
  readonly #root: number;
  #known = new Map<number, Known>();
  #lastPid: string | undefined;
  #readAtUs = 0;
  #listedAtUs = 0;

  constructor(root: number) {
    this.#root = root;
  }

  has({ pid }: Pick<Descendant, "pid">): boolean {
    return existsSync(`/proc/${pid}`);
  }

  async read(): Promise<Descendant[]> {
    const [pidNow, nowUs] = [lastPid(), Date.now() * 1000];
    const mayHaveForked = pidNow === undefined || pidNow !== this.#lastPid || nowUs - this.#listedAtUs >= LIST_AGAIN_US;
    if (mayHaveForked) this.#listedAtUs = nowUs;
    const known = new Map<number, Known>();
    const queue: { pid: number; parentPid?: number; parent?: Descendant }[] = [{ pid: this.#root }];
    for (const { pid, parentPid, parent } of queue) {
      const stat = statOf(pid);
      // A number that is used again belongs to a stranger.
      const before = this.#known.get(pid);
      const isSame = before?.stat.startTick === stat?.startTick;
      if (!stat || stat.ended || (parentPid ? stat.parent !== parentPid : this.#readAtUs > 0 && !isSame)) continue;
      const earlier = isSame ? before : undefined;
      const process = this.#update(pid, stat, parent, earlier, nowUs);
      // The kernel's list may skip a child while another ends.
      const kept = earlier?.children.filter((child) => this.#known.has(child)) ?? [];
      const children = earlier && !mayHaveForked ? kept : [...new Set([...kept, ...childrenOf(pid)])];
      known.set(pid, { process, stat, children });
      for (const child of children.slice(0, MAX_PROCESSES - queue.length))
        queue.push({ pid: child, parentPid: pid, parent: process ?? parent });
    }
    [this.#known, this.#lastPid, this.#readAtUs] = [known, pidNow, nowUs];
    return [...known.values()].flatMap(({ process }) => process ?? []);
  }

  #update(pid: number, stat: Stat, parent: Descendant | undefined, earlier: Known | undefined, nowUs: number) {
    let process = earlier?.process;
    if (earlier?.stat.stack !== stat.stack || earlier.stat.command !== stat.command) {
      const naming = nameProcess(pid, stat.command);
      if (!naming) return undefined;
      process ??= {
        ...naming,
        ...memoryOf(pid),
        pid,
        parent,
        sinceUs: this.#startUs(stat, nowUs),
        cpuMs: 0,
        reapedCpuMs: 0,
        waitedMs: 0,
      };
      const named = Object.assign(process, naming, { script: undefined as string | undefined });
      void scriptOf(naming, stat, pid).then((script) => {
        if (named.args === naming.args) named.script = script;
      });
    }
    if (!process) return undefined;
    if (stat.cpuMs - process.cpuMs >= AT_WORK_MS) process.waitedMs = Math.max(process.waitedMs, waitedMsOf(pid));
    if (earlier && (stat.cpuMs > process.cpuMs || stat.residentPages !== earlier.stat.residentPages))
      Object.assign(process, memoryOf(pid));
    return Object.assign(process, { cpuMs: stat.cpuMs, reapedCpuMs: stat.reapedCpuMs });
  }

  /** Some containers are shown an uptime of their own, and some sandboxes no start. Then it began since the last sample. */
  #startUs(stat: Stat, nowUs: number): number {
    const ageMs = ageMsOf(stat);
    return stat.startTick > 0 ? Math.round(Math.min(nowUs, (Date.now() - ageMs) * 1000)) : this.#readAtUs || nowUs;
  }
}
