import type { JobEnd } from "@tfwalk/model";

/** Shorter gaps are those of starting any process. */
const MIN_PAUSE_US = 1e6;
const MAX_PAUSES = 100;

type Interval = [startUs: number, endUs: number];

/** The times in which a job had a run under way. Runs are added in any order. */
export class BusyTimes {
  /** In order, and a pause apart. */
  #stretches: Interval[] = [];

  add(startUs: number, endUs: number): void {
    const merged: Interval[] = [];
    for (const next of [...this.#stretches, [startUs, endUs] as Interval].sort((a, b) => a[0] - b[0])) {
      const last = merged.at(-1);
      if (last && next[0] - last[1] < MIN_PAUSE_US) last[1] = Math.max(last[1], next[1]);
      else merged.push(next);
    }
    this.#stretches = merged;
    const { pauses } = this;
    if (pauses.length <= MAX_PAUSES) return;
    const lengths = pauses.map(([fromUs, toUs]) => toUs - fromUs);
    const at = lengths.indexOf(Math.min(...lengths));
    merged.splice(at, 2, [(merged[at] as Interval)[0], (merged[at + 1] as Interval)[1]]);
  }

  /** The longest of them, in order. */
  get pauses(): JobEnd["pauses"] {
    return this.#stretches.slice(1).map(([startUs], at) => [(this.#stretches[at] as Interval)[1], startUs]);
  }
}
