// How long a change has taken before.
import { parseName } from "@tfwalk/log/names";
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

const totalMsOf = ({ ms, ownMs = 0, turnMs = 0 }: ChangeTime): number => ms + ownMs + turnMs;
const logOf = (time: ChangeTime): number => Math.log(totalMsOf(time) + SLACK_MS);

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

function keysOf({ name, action }: Change): [Basis, string][] {
  const { block, resourceType, isData } = parseName(name);
  const type = `${isData ? "data." : ""}${resourceType}`;
  return (
    [
      ["resource", name],
      ["block", block],
      ["project", type],
      ["all", type],
    ] as const
  ).map(([basis, key]) => [basis, `${basis} ${action} ${key}`]);
}

/** Give it applies from the latest back, the project's own first. */
export class PastTimes {
  readonly #times = new Map<string, ChangeTime[]>();
  readonly #ownApplies: ChangeTime[][] = [];
  readonly #savesMs: number[] = [];

  add({ times, saveMs }: AppliedChanges, isOwn: boolean): void {
    if (isOwn) this.#ownApplies.push(times);
    if (isOwn && saveMs !== undefined) this.#savesMs.push(saveMs);
    for (const time of times) {
      for (const [basis, key] of keysOf({ name: time.address, action: time.action })) {
        const kept = this.#times.get(key) ?? [];
        if ((isOwn || basis === "all") && kept.length < KEPT[basis]) this.#times.set(key, [...kept, time]);
      }
    }
  }

  of(change: Change): Past | undefined {
    const [basis, key] = keysOf(change).find(([, each]) => this.#times.has(each)) ?? [];
    return basis && { basis, times: this.#times.get(key as string) as ChangeTime[] };
  }

  usual(change: Change): UsualTime | undefined {
    const past = this.of(change);
    if (!past) return undefined;
    const ms = median(past.times, (time) => totalMsOf(time) + (time.waitMs ?? 0)) as number;
    return { ms: Math.round(ms), basis: past.basis, samples: past.times.length };
  }

  /** Whether older applies could add little for these. */
  isEnoughFor(changes: Change[], basis: Basis): boolean {
    return changes.every((change) => {
      const past = this.of(change);
      return past?.basis === basis && past.times.length >= ENOUGH;
    });
  }

  get saveMs(): number {
    return median(this.#savesMs.slice(0, KEPT.resource)) ?? 0;
  }

  /** How a resource's time varies from apply to apply, as standard deviations of its logarithm: alone, and with all others. */
  spread(): { alone: number; together: number } {
    const applies = this.#ownApplies.slice(0, KEPT.resource).map((times) =>
      times.flatMap((time) => {
        const own = this.of({ name: time.address, action: time.action })?.times ?? [];
        if (own.length < 2 || !own.includes(time)) return [];
        // A time lies nearer to a mean that it is part of.
        const off = (logOf(time) - (mean(own, logOf) as number)) * Math.sqrt(own.length / (own.length - 1));
        return { off, weight: totalMsOf(time) + 1 };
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

/** How far the next time may lie from the middle of these. Few times tell little, so `usual` weighs as much as three. */
export function spreadOf({ times }: Past, usual: number): number {
  const variance =
    ((deviation(times, logOf) ?? 0) ** 2 * (times.length - 1) + ENOUGH * usual ** 2) / (times.length - 1 + ENOUGH);
  return Math.sqrt(variance * (1 + 1 / times.length));
}
