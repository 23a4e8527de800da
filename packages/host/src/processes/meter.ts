// Processor time and memory, from one sample to the next and over the whole run.
import type { Observation, ObservationOf } from "@tfwalk/model";
import { greatest, group, max, sort, sum } from "d3-array";
import { type Descendant, nameOf, providerIn } from "./tree.ts";

const MAX_NAMES = 1000;
const NAMES_TOLD = 30;
/** A run that waits is told of this often. */
const QUIET_US = 5e6;
const QUIET_SHARE = 0.05;

type Figures = Pick<Descendant, "cpuMs" | "reapedCpuMs" | "waitedMs">;

/** Processes of one program share the pages of its file. */
const bytesOf = (processes: Descendant[]): number =>
  sum(processes, (each) => each.privateBytes) +
  sum(group(processes, (each) => each.file).values(), (alike) => max(alike, (each) => each.fileBytes));

export class Meter {
  readonly #cores: number;
  readonly #byName = new Map<string, ObservationOf<"process_usage">>();
  #before = new Map<Descendant, Figures>();
  #countedMs = 0;
  #sampledUs: number | undefined;
  /** Samples of a quiet stretch, added up. */
  #held: ObservationOf<"usage"> | undefined;

  /** With no `startUs`, the first sample goes back to Terraform's start. */
  constructor(cores: number, startUs?: number) {
    this.#cores = cores;
    this.#sampledUs = startUs;
  }

  /** `ownCpuMs` is what tfwalk used of the same cores meanwhile. */
  sample(processes: Descendant[], nowUs: number, ownCpuMs: number): Observation[] {
    this.#sampledUs ??= processes[0]?.sinceUs;
    const usedMs = this.#usedByName(processes);
    const waitedMs = sum(processes, (each) => each.waitedMs - (this.#before.get(each)?.waitedMs ?? 0));
    this.#before = new Map(
      processes.map((each) => [each, { cpuMs: each.cpuMs, reapedCpuMs: each.reapedCpuMs, waitedMs: each.waitedMs }]),
    );
    for (const [name, alike] of group(processes, nameOf)) {
      const provider = providerIn(alike[0] as Descendant);
      const total = this.#byName.get(name) ?? { kind: "process_usage", name, provider, cpuMs: 0, peakMemoryBytes: 0 };
      total.peakMemoryBytes = Math.max(
        total.peakMemoryBytes,
        bytesOf(alike),
        max(alike, (each) => each.peakBytes) ?? 0,
      );
      if (this.#byName.size < MAX_NAMES) this.#byName.set(name, total);
    }
    for (const [name, ms] of usedMs) {
      const total = this.#byName.get(name);
      if (total) total.cpuMs += ms;
    }
    // A child's time moves to its parent when it ends. An orphan's is lost, and so is any where the system does not add it up.
    const cpuMs = Math.max(
      sum(usedMs.values()),
      sum(processes, (each) => each.cpuMs + each.reapedCpuMs) - this.#countedMs,
    );
    const name = greatest(usedMs, ([, ms]) => ms)?.[0];
    return this.#tell(nowUs, cpuMs, waitedMs, ownCpuMs, {
      memoryBytes: bytesOf(processes),
      privateBytes: sum(processes, (each) => each.privateBytes),
      name,
    });
  }

  /** `totalCpuMs` is known where this process waited for Terraform itself. */
  finish(nowUs: number, totalCpuMs = 0): Observation[] {
    const last = this.#tell(nowUs, Math.max(0, totalCpuMs - this.#countedMs), 0, 0, {});
    const worth = ({ provider, cpuMs, peakMemoryBytes }: ObservationOf<"process_usage">) =>
      (provider ? 1e12 : 0) + cpuMs + peakMemoryBytes / 1e6;
    return [
      ...last,
      ...(this.#held ? [this.#held] : []),
      ...sort(this.#byName.values(), (each) => -worth(each)).slice(0, NAMES_TOLD),
    ];
  }

  #usedByName(processes: Descendant[]): Map<string, number> {
    const usedMs = new Map<string, number>();
    const add = (process: Descendant, ms: number) => {
      if (ms > 0) usedMs.set(nameOf(process), (usedMs.get(nameOf(process)) ?? 0) + ms);
    };
    for (const each of processes) add(each, each.cpuMs - (this.#before.get(each)?.cpuMs ?? 0));
    // What a child used after its last sample shows only in its parent's count.
    const present = new Set(processes);
    const gone = [...this.#before.keys()].filter((each) => !present.has(each));
    const heirOf = ({ parent }: Descendant): Descendant | undefined =>
      !parent || present.has(parent) ? parent : heirOf(parent);
    for (const [heir, ended] of group(gone, heirOf)) {
      const reapedMs = heir ? heir.reapedCpuMs - (this.#before.get(heir)?.reapedCpuMs ?? 0) : 0;
      add(
        greatest(ended, (each) => each.cpuMs) as Descendant,
        reapedMs - sum(ended, (each) => each.cpuMs + each.reapedCpuMs),
      );
    }
    return usedMs;
  }

  #tell(
    atUs: number,
    cpuMs: number,
    waitedMs: number,
    ownCpuMs: number,
    rest: Pick<ObservationOf<"usage">, "memoryBytes" | "privateBytes" | "name">,
  ): Observation[] {
    const durationMs = Math.max(0, atUs - (this.#sampledUs ?? atUs)) / 1000;
    [this.#sampledUs, this.#countedMs] = [atUs, this.#countedMs + cpuMs];
    const allowedMs = this.#cores * durationMs;
    const fillsCores = cpuMs + ownCpuMs >= allowedMs * 0.85 && cpuMs >= allowedMs * 0.4;
    // Something of theirs could have run nearly all the time, and much of that was spent in the queue for a core.
    const isStarved = cpuMs + waitedMs >= durationMs * 0.8 && waitedMs >= cpuMs * 0.5;
    const bound = durationMs > 0 && (fillsCores || isStarved) ? true : undefined;
    const usage = { kind: "usage", atUs, durationMs, cpuMs, waitedMs: Math.round(waitedMs), bound, ...rest } as const;

    const held = this.#held;
    const isQuiet = !bound && cpuMs <= durationMs * QUIET_SHARE;
    this.#held = isQuiet ? usage : undefined;
    if (!held) return isQuiet ? [] : [usage];
    if (!isQuiet) return [held, usage];
    const grew = Math.abs((usage.memoryBytes ?? 0) - (held.memoryBytes ?? 0)) > (held.memoryBytes ?? 0) * QUIET_SHARE;
    if (grew || held.durationMs * 1000 >= QUIET_US) return [held];
    this.#held = { ...held, atUs, durationMs: held.durationMs + durationMs, cpuMs: held.cpuMs + cpuMs };
    return [];
  }
}
