// How long a change has taken before.
import { keysOfAlike } from "@tfwalk/log/vocabulary";
import { deviation, mean, median, sum } from "d3-array";
import type { AppliedChanges, ChangeTime } from "../profile/profile-types.ts";
import type { Basis } from "./estimate-types.ts";

/** The latest count, since a resource changes with its cloud and its arguments. */
const KEPT = { resource: 10, block: 50, project: 50, all: 50 };
const ENOUGH = 3;
/** Of the logarithm of a time, until history says otherwise. */
const USUAL_SPREAD = 0.15;
/** Shorter times differ by chance, which says nothing of longer ones. */
const SLACK_MS = 200;
/** A time that is further than this factor from the middle of its like had a cause of its own. */
const OUTLYING = Math.log(2);
const NEAR = OUTLYING / 1.5;

export const costMsOf = ({ ms, ownMs = 0, turnMs = 0 }: Pick<ChangeTime, "ms" | "ownMs" | "turnMs">): number =>
  ms + ownMs + turnMs;
const logOf = (time: ChangeTime): number => Math.log(costMsOf(time) + SLACK_MS);

export interface Change {
  name: string;
  action: string;
}

export interface Past {
  basis: Basis;
  times: ChangeTime[];
}

/** How long a change is usually open, with its waits at a limit on concurrency. */
export interface UsualTime {
  ms: number;
  basis: Basis;
  samples: number;
}

const usualMsOf = (times: ChangeTime[]): number =>
  Math.round(median(times, (time) => costMsOf(time) + (time.waitMs ?? 0)) as number);

function keep<Value>(lists: Map<string, Value[]>, key: string, value: Value, most: number): boolean {
  const list = lists.get(key);
  if (list && list.length >= most) return false;
  if (list) list.push(value);
  else lists.set(key, [value]);
  return true;
}

/** Give it applies from the latest back: those of the same state, then the project's others, and then the rest. */
export class PastTimes {
  readonly #times = new Map<string, ChangeTime[]>();
  /** A database takes longer in production than in a test, so other states' times stand in only for what this one lacks. */
  readonly #keysOfState = new Set<string>();
  readonly #startsMs = new Map<string, number[]>();
  readonly #savesMs: number[] = [];
  /** What it has kept of each apply. As plain data, they give the same times again. */
  readonly applies: (AppliedChanges & { isOwn: boolean; isOtherState?: boolean })[] = [];

  constructor(applies: PastTimes["applies"] = []) {
    for (const applied of applies) this.add(applied, applied.isOwn, applied.isOtherState);
  }

  add({ times, saveMs, starts = [] }: AppliedChanges, isOwn: boolean, isOtherState?: boolean): void {
    const kept = times.filter((time) => {
      const keys = keysOfAlike({ name: time.address, action: time.action }).filter(
        ([basis, key]) => (isOwn || basis === "all") && !(isOtherState && this.#keysOfState.has(key)),
      );
      if (isOwn && !isOtherState) for (const [, key] of keys) this.#keysOfState.add(key);
      return keys.map(([basis, key]) => keep(this.#times, key, time, KEPT[basis])).includes(true);
    });
    if (isOwn) {
      if (saveMs !== undefined) this.#savesMs.push(saveMs);
      const keptStarts = starts.filter(({ name, ms }) => keep(this.#startsMs, name, ms, KEPT.resource));
      this.applies.push({ times: kept, saveMs, starts: keptStarts, isOwn, isOtherState });
    } else if (kept.length > 0) this.applies.push({ times: kept, isOwn });
  }

  of(change: Change): Past | undefined {
    const [basis, key] = keysOfAlike(change).find(([, each]) => this.#times.has(each)) ?? [];
    return basis && { basis, times: this.#times.get(key as string) as ChangeTime[] };
  }

  usual(change: Change): UsualTime | undefined {
    const past = this.of(change);
    return past && { ms: usualMsOf(past.times), basis: past.basis, samples: past.times.length };
  }

  /** All that `usual` could give, by the keys of `keysOfAlike`. */
  allUsual(): { key: string; basis: Basis; ms: number }[] {
    return [...this.#times].map(([key, times]) => ({
      key,
      basis: key.split(" ", 1)[0] as Basis,
      ms: usualMsOf(times),
    }));
  }

  /** Of a provider, by the name of its vertex. */
  startMs(name: string): number | undefined {
    return median(this.#startsMs.get(name) ?? []);
  }

  get saveMs(): number {
    return median(this.#savesMs.slice(0, KEPT.resource)) ?? 0;
  }

  /** How a resource's time varies from apply to apply, as standard deviations of its logarithm: alone, and with all others. */
  spread(): { alone: number; together: number } {
    const latest = this.applies.filter(({ isOwn }) => isOwn).slice(0, KEPT.resource);
    const applies = latest.map(({ times }) =>
      times.flatMap((time) => {
        const past = this.of({ name: time.address, action: time.action });
        const own = past ? agreeing(past) : [];
        if (own.length < 2 || !own.includes(time)) return [];
        // A time lies nearer to a mean that it is part of.
        const off = (logOf(time) - (mean(own, logOf) as number)) * Math.sqrt(own.length / (own.length - 1));
        return { off: Math.max(-OUTLYING, Math.min(OUTLYING, off)), weight: costMsOf(time) + 1 };
      }),
    );
    const weighted = (list: { off: number; weight: number }[], of: (off: number) => number) =>
      sum(list, ({ off, weight }) => of(off) * weight) / sum(list, ({ weight }) => weight);
    const known = applies.filter((list) => list.length > 0);
    if (known.length === 0) return { alone: USUAL_SPREAD, together: 0 };
    const whole = weighted(known.flat(), (off) => off ** 2);
    const shifts = known
      .filter((list) => list.length >= ENOUGH)
      .map((list) => weighted(list, (off) => off) ** 2 - whole / list.length);
    const together = Math.max(0, mean(shifts) ?? 0);
    return { alone: Math.sqrt(Math.max(0, whole - together)), together: Math.sqrt(together) };
  }
}

/** One time that is far from a resource's earlier ones may be chance. After two in a row, the earlier ones are out of date. */
function sinceLastShift(times: ChangeTime[]): ChangeTime[] {
  const isFar = (log = 0) => Math.abs(log - logOf(times[0] as ChangeTime)) > NEAR;
  const alike = times.findIndex((time) => isFar(logOf(time)));
  return alike >= 2 && isFar(median(times.slice(alike), logOf)) ? times.slice(0, alike) : times;
}

/** A limit on concurrency is inferred, and changes what a time means. So only those count that agree with most on it. */
export function agreeing({ basis, times }: Past): ChangeTime[] {
  const held = times.filter(({ turnMs }) => turnMs !== undefined);
  const most = held.length * 2 >= times.length ? held : times.filter(({ turnMs }) => turnMs === undefined);
  return basis === "resource" ? sinceLastShift(most) : most;
}

/** The mean of those near the median, which for a few times is steadier than the median itself. */
export function typicalOf(times: ChangeTime[]): Required<Omit<ChangeTime, "address" | "action">> {
  const middle = median(times, logOf) as number;
  const near = times.filter((time) => Math.abs(logOf(time) - middle) <= NEAR);
  const meanOf = (field: "ms" | "ownMs" | "turnMs" | "waitMs") =>
    mean(near.length > 0 ? near : times, (time) => time[field] ?? 0) as number;
  return { ms: meanOf("ms"), ownMs: meanOf("ownMs"), turnMs: meanOf("turnMs"), waitMs: meanOf("waitMs") };
}

/** How far the next time may lie from the middle of these. Few times tell little, so `usual` weighs as much as three. */
export function spreadOf(times: ChangeTime[], usual: number): number {
  const variance =
    ((deviation(times, logOf) ?? 0) ** 2 * (times.length - 1) + ENOUGH * usual ** 2) / (times.length - 1 + ENOUGH);
  return Math.sqrt(variance * (1 + 1 / times.length));
}
