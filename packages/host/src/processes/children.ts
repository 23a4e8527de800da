// The processes that are neither Terraform nor a provider, from when they are first seen until they are gone.
import type { Observation, ObservationOf } from "@tfwalk/model";
import { type Descendant, isTerraformItself, providerIn, providerOver } from "./tree.ts";

/** A younger one holds nothing up, and may not yet be the program that it will become. */
const LASTING_US = 200_000;
const MAX_OPEN = 200;

interface Child {
  began: Omit<ObservationOf<"process">, "name" | "script">;
  /** What it was last told to be. */
  label?: string;
  seenUs: number;
  cpuMs: number;
}

export class Children {
  readonly #open = new Map<Descendant, Child>();
  #samples = 0;
  #count = 0;

  sample(processes: Descendant[], nowUs: number): Observation[] {
    this.#samples++;
    for (const process of processes) {
      const child = this.#open.get(process) ?? this.#begin(process, nowUs);
      if (!child) continue;
      child.cpuMs = process.cpuMs + process.reapedCpuMs;
      for (let outer = process.parent; outer && this.#open.has(outer); outer = outer.parent)
        (this.#open.get(outer) as Child).cpuMs += child.cpuMs;
    }
    const present = new Set(processes);
    return this.changes((process) => present.has(process), nowUs);
  }

  /** The id of the outermost child that a process is, or is under. */
  idOver(process: Descendant | undefined): string | undefined {
    return process && (this.idOver(process.parent) ?? this.#open.get(process)?.began.id);
  }

  /** The names that are new, and the ends of those that are no longer there. */
  changes(isThere: (process: Descendant) => boolean, nowUs: number): Observation[] {
    const found: Observation[] = [];
    for (const [process, child] of this.#open) {
      const { program, script } = process;
      if (child.label !== `${program}/${script}`) found.push({ ...child.began, name: program, script });
      child.label = `${program}/${script}`;
      if (isThere(process)) child.seenUs = nowUs;
      else {
        this.#open.delete(process);
        found.push({ kind: "process_end", id: child.began.id, seenUs: child.seenUs, atUs: nowUs, cpuMs: child.cpuMs });
      }
    }
    return found;
  }

  #begin(process: Descendant, nowUs: number): Child | undefined {
    const { parent, sinceUs } = process;
    if (this.#open.size >= MAX_OPEN || nowUs - sinceUs < LASTING_US) return undefined;
    if (isTerraformItself(process) || providerIn(process)) return undefined;
    const above = { parent: parent && this.#open.get(parent)?.began.id, provider: providerOver(process) };
    const began = { kind: "process", id: String(++this.#count), sample: this.#samples, ...above, sinceUs } as const;
    this.#open.set(process, { began, seenUs: nowUs, cpuMs: 0 });
    return this.#open.get(process);
  }
}
