import type { OpenRun, PartitionState } from "./checkpoint.ts";

/** A run that was closed as incomplete waits this long for its tailer, and holds back the group's commit meanwhile. */
export const ABANDONED_KEPT_MS = 24 * 3_600_000;
export const MAX_ABANDONED_RUNS = 100;

const isAbandoned = ({ abandonedAtMs }: OpenRun): boolean => abandonedAtMs !== undefined;

export const goingOn = ({ state }: { state: PartitionState }): OpenRun[] =>
  [...state.open.values()].filter((open) => !isAbandoned(open));

export const describeSilence = ({ run }: OpenRun): string =>
  `Closing ${run.job ? "job" : "run"} ${run.id} as incomplete: its tailer has sent nothing for --abandon-after.`;

/** The abandoned runs of a partition that are past either limit. */
export function waitedTooLong(runs: Map<string, OpenRun>, nowMs: number): [string, OpenRun][] {
  return [...runs]
    .filter(([, open]) => isAbandoned(open))
    .sort(([, a], [, b]) => Number(b.lastOffset - a.lastOffset))
    .filter(
      ([, { abandonedAtMs = 0 }], newer) => newer >= MAX_ABANDONED_RUNS || nowMs - abandonedAtMs > ABANDONED_KEPT_MS,
    );
}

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
      if (isAbandoned(open)) return false;
      const known = this.#silent.get(open);
      const ms = known?.after === open.lastOffset ? known.ms + elapsedMs : 0;
      this.#silent.set(open, { after: open.lastOffset, ms });
      return ms >= this.#limitMs;
    });
  }
}
