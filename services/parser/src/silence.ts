import type { OpenRun } from "./checkpoint.ts";

/** Finds runs whose tailer has gone quiet. It is told only of time during which a record would have been noticed. */
export class Silences {
  readonly #limitMs: number;
  readonly #silent = new WeakMap<OpenRun, { after: bigint; ms: number }>();

  constructor(limitMs: number) {
    this.#limitMs = limitMs;
  }

  /** Gives the runs that have been silent for too long. */
  pass(elapsedMs: number, runs: Map<string, OpenRun>): [string, OpenRun][] {
    return [...runs].filter(([, open]) => {
      const known = this.#silent.get(open);
      const ms = known?.after === open.lastOffset ? known.ms + elapsedMs : 0;
      this.#silent.set(open, { after: open.lastOffset, ms });
      return ms >= this.#limitMs;
    });
  }
}
