// Watches one Terraform and its descendants. It only reads: it never signals or traces them.
import type { Machine, Observation } from "@tfwalk/model";
import { Children } from "./children.ts";
import { Connections } from "./connections.ts";
import { machineOf, memoryKillCounter } from "./limits.ts";
import { findWriter, LinuxTree } from "./linux-tree.ts";
import { Meter } from "./meter.ts";
import type { ProcessTree } from "./tree.ts";

const PERIOD_MS = { linux: 250, elsewhere: 2000 };
/** Sampling earns this share of the time that passes, and thrice that of what the run uses, and waits while it has spent more. */
const ALLOWANCE = 0.003;
/** What it may save up, for the samples in which it meets many new processes or sockets. */
const MAX_SAVED_MS = 150;

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export class Sampler {
  readonly pid: number;
  /** When Terraform was last found running. */
  seenAtMs: number | undefined;
  #over = false;
  readonly #tree: ProcessTree;
  readonly #meter: Meter;
  readonly #children = new Children();
  readonly #connections: Connections | undefined;
  readonly #countKills: (() => number | undefined) | undefined;
  readonly #periodMs: number;
  #kills: number;
  #untold: Observation[];
  #savedMs = MAX_SAVED_MS;
  #sampledAtMs = Number.NEGATIVE_INFINITY;
  #ownCpuMs = ownCpuMs();

  constructor(pid: number, tree: ProcessTree | undefined, startUs?: number) {
    const isWhole = process.platform === "linux" && (!tree || tree instanceof LinuxTree);
    const machine: Machine = { ...machineOf(pid), ...(!isWhole && { partial: true }) };
    this.pid = pid;
    this.#tree = tree ?? { read: async () => [] };
    this.#meter = new Meter(machine.cores, startUs);
    this.#connections = isWhole ? new Connections(this.#children) : undefined;
    this.#countKills = tree && isWhole ? memoryKillCounter(pid) : undefined;
    this.#kills = this.#countKills?.() ?? 0;
    this.#periodMs = isWhole ? PERIOD_MS.linux : PERIOD_MS.elsewhere;
    this.#untold = [{ kind: "machine", ...machine, ...(this.#countKills && { countsKills: true }) }];
  }

  /** For the Terraform that writes this log, which is `pid` or one of its descendants. */
  static async find(pid: number, log: string): Promise<Sampler | undefined> {
    if (process.platform !== "linux")
      return new Sampler(pid, new (await import("./portable-tree.ts")).PortableTree(pid));
    const writer = findWriter(pid, log);
    return writer === undefined ? undefined : new Sampler(writer, new LinuxTree(writer));
  }

  /** For a run that ended before it could be sampled. Only its total can be told, under this process's own limits. */
  static afterEnd = (startUs: number): Sampler => new Sampler(process.pid, undefined, startUs);

  get isRunning(): boolean {
    return !this.#over && (this.#tree.has?.(this) ?? true);
  }

  /** Call it often. It samples when one is due. */
  async sample(): Promise<Observation[]> {
    const passedMs = performance.now() - this.#sampledAtMs;
    const savedMs = Math.min(MAX_SAVED_MS, this.#savedMs + passedMs * ALLOWANCE);
    if (this.#over || passedMs < this.#periodMs || savedMs < 0) return [];
    const beganMs = ownCpuMs();
    this.#sampledAtMs = performance.now();
    const processes = await this.#tree.read();
    const nowUs = Date.now() * 1000;
    this.#over = processes.length === 0;
    if (!this.#over) this.seenAtMs = nowUs / 1000;
    const usage = this.#over ? [] : this.#meter.sample(processes, nowUs, beganMs - this.#ownCpuMs);
    const found = [
      ...this.#news(nowUs),
      ...usage,
      ...this.#children.sample(processes, nowUs),
      ...(this.#connections?.sample(processes, nowUs) ?? []),
    ];
    const usedMs = usage.reduce((total, each) => total + (each.kind === "usage" ? each.cpuMs : 0), 0);
    this.#ownCpuMs = beganMs;
    this.#savedMs = savedMs + usedMs * ALLOWANCE * 3 - (ownCpuMs() - beganMs);
    return found;
  }

  /** The children that have ended. Ask before passing on more of the log, which may tell of the end of their work. */
  endedChildren(): Observation[] {
    const tree = this.#tree;
    return tree.has ? this.#children.changes((child) => tree.has?.(child) === true, Date.now() * 1000) : [];
  }

  finish(atUs: number, totalCpuMs?: number): Observation[] {
    this.#over = true;
    return [
      ...this.#news(atUs),
      ...this.endedChildren(),
      ...(this.#connections?.sample([], atUs) ?? []),
      ...this.#meter.finish(atUs, totalCpuMs),
    ];
  }

  #news(atUs: number): Observation[] {
    const kills = this.#countKills?.() ?? this.#kills;
    const news = [...this.#untold, ...(kills > this.#kills ? [{ kind: "memory_kill", atUs } as const] : [])];
    [this.#kills, this.#untold] = [kills, []];
    return news;
  }
}
