// The processes that are neither Terraform nor a provider, from when they are first seen until they are gone.
import type { Observation } from "@tfwalk/model";
import { type Descendant, isTerraformItself, providerIn, providerOver } from "./tree.ts";

/** A younger one holds nothing up, and may not yet be the program that it will become. */
const LASTING_US = 200_000;
const MAX_OPEN = 200;

interface Child {
  id: string;
  sample: number;
  label: string;
  seenUs: number;
  cpuMs: number;
}

export class Children {
  readonly #open = new Map<Descendant, Child>();
  #samples = 0;
  #count = 0;

  sample(processes: Descendant[], nowUs: number): Observation[] {
    const present = new Set(processes);
    const found = this.ended((process) => present.has(process), nowUs);
    this.#samples++;
    for (const process of processes) {
      const { program, script, parent, sinceUs } = process;
      const known = this.#open.get(process);
      if (!known && (this.#open.size >= MAX_OPEN || nowUs - sinceUs < LASTING_US)) continue;
      if (!known && (isTerraformItself(process) || providerIn(process))) continue;
      const child = known ?? { id: String(++this.#count), sample: this.#samples, label: "", seenUs: nowUs, cpuMs: 0 };
      this.#open.set(process, child);
      child.cpuMs = process.cpuMs + process.reapedCpuMs;
      for (let outer = parent; outer && this.#open.has(outer); outer = outer.parent)
        (this.#open.get(outer) as Child).cpuMs += process.cpuMs + process.reapedCpuMs;
      if (child.label === `${program}/${script}`) continue;
      child.label = `${program}/${script}`;
      const { id, sample } = child;
      const above = { parent: parent && this.#open.get(parent)?.id, provider: providerOver(process) };
      found.push({ kind: "process", id, sample, name: program, script, ...above, sinceUs });
    }
    return found;
  }

  /** The id of the outermost child that a process is, or is under. */
  idOver(process: Descendant | undefined): string | undefined {
    return process && (this.idOver(process.parent) ?? this.#open.get(process)?.id);
  }

  /** The ends of those that are no longer there. */
  ended(isThere: (process: Descendant) => boolean, nowUs: number): Observation[] {
    const found: Observation[] = [];
    for (const [process, child] of this.#open) {
      if (isThere(process)) child.seenUs = nowUs;
      else {
        this.#open.delete(process);
        found.push({ kind: "process_end", id: child.id, seenUs: child.seenUs, atUs: nowUs, cpuMs: child.cpuMs });
      }
    }
    return found;
  }
}
