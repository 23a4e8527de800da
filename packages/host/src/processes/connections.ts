// The stretches for which a process had a connection to one place in one state. A dial that is tried again is one stretch.
import type { Observation, ObservationOf } from "@tfwalk/model";
import type { Children } from "./children.ts";
import { Sockets } from "./sockets.ts";
import { type Descendant, isTerraformItself, nameOf, providerIn, providerOver } from "./tree.ts";

/** Terraform and its providers come first. */
const MAX_WATCHED = 64;
const MAX_STRETCHES = 100;
/** The next attempt's socket is seen only once it has lasted. */
const GAP_US = 1_200_000;

interface Stretch {
  began: ObservationOf<"connection">;
  seenUs: number;
}

export class Connections {
  readonly #sockets = new WeakMap<Descendant, Sockets>();
  readonly #stretches = new Map<string, Stretch>();
  readonly #children: Children;

  constructor(children: Children) {
    this.#children = children;
  }

  /** With no processes, all that is open ends. */
  sample(processes: Descendant[], nowUs: number): Observation[] {
    const found: Observation[] = [];
    const tables = new Map<string, string>();
    const isOwn = (process: Descendant) => Number(isTerraformItself(process) || providerIn(process) !== undefined);
    for (const process of processes.toSorted((a, b) => isOwn(b) - isOwn(a)).slice(0, MAX_WATCHED)) {
      const sockets = this.#sockets.get(process) ?? new Sockets(process.pid);
      this.#sockets.set(process, sockets);
      for (const connection of sockets.read(nowUs, tables)) {
        const [name, provider, child] = [nameOf(process), providerOver(process), this.#children.idOver(process)];
        const key = [name, provider, child, connection.state, connection.address, connection.port].join(" ");
        const stretch = this.#stretches.get(key);
        if (stretch) stretch.seenUs = nowUs;
        else if (this.#stretches.size < MAX_STRETCHES) {
          const began = { kind: "connection", ...connection, name, provider, child } as const;
          this.#stretches.set(key, { began, seenUs: nowUs });
          found.push(began);
        }
      }
    }
    for (const [key, { began, seenUs }] of this.#stretches) {
      if (processes.length > 0 && nowUs - seenUs < GAP_US) continue;
      this.#stretches.delete(key);
      found.push({ ...began, atUs: seenUs });
    }
    return found;
  }
}
