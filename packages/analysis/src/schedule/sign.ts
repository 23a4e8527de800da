// What times can show of a limit, and how sure that is.
import { median, range } from "d3-array";

export interface Sign {
  /**
   * They ended at a steady beat or in bursts, each waited for those before it, their API calls kept a beat, each took
   * longer the more ran beside it, or their provider logged a queue for a lock.
   */
  evidence: "ends" | "bursts" | "queue" | "calls" | "load" | "lock";
  /** About how long one takes when it need not wait. Unknown where none was seen to run without waiting. */
  aloneUs?: number;
  /** About how long one would take if the limit were lifted. The time between turns of a rate limit is no work. */
  unhinderedUs?: number;
  /** Known only where one number fits far better than any other. */
  atOnce?: number;
  /** Chance could have given the sign. It is still enough to promise nothing from more slots. */
  doubtful?: boolean;
}

/** That work which overlaps freely should happen to give the sign. */
export const SURE_CHANCE = 0.005;
const DOUBTFUL_CHANCE = 0.05;
/** The order of arrival is looked at among so many of the first. */
export const MAX_RANKED = 500;
const MAX_SERVERS = 32;

export const middle = (values: Iterable<number>): number => median(values) ?? 0;

export const byChance = (chance: number, sign: Sign): Sign | undefined =>
  chance < DOUBTFUL_CHANCE ? { ...sign, doubtful: chance >= SURE_CHANCE } : undefined;

/** The limits that leave enough of those that are open waiting for it to show. */
export const serverCounts = (open: number): number[] => range(1, Math.min(MAX_SERVERS, Math.floor(open * 0.8)) + 1);

/** A quota lets its first few through at once, and the time between its turns is no work. */
export const isBurst = (turns: number[], servers: number): boolean =>
  middle(turns.slice(0, servers)) < middle(turns) / 2;
