// How each provider has logged its requests so far, which decides what its next lines count for.
import { LIMITS } from "../limits.ts";
import type { HttpHabit } from "../plugin/state.ts";
import type { LineContext } from "../runs/log-stream.ts";

/** More than can be in flight before the first answer. */
export const MOST_UNANSWERED = 64;

export function habitOf(provider: string | undefined, { reading }: LineContext): HttpHabit | undefined {
  if (provider === undefined) return undefined;
  reading.httpHabits ??= [];
  const known = reading.httpHabits.find((habit) => habit.provider === provider);
  if (known || reading.httpHabits.length >= LIMITS.speakers) return known;
  reading.httpHabits.push({ provider, requests: 0 });
  return reading.httpHabits.at(-1);
}

export function noteExactForm(provider: string | undefined, context: LineContext): void {
  const habit = habitOf(provider, context);
  if (habit) habit.logs = "exactly";
}

export const logsExactly = (provider: string, { reading }: LineContext): boolean =>
  reading.httpHabits?.some((habit) => habit.provider === provider && habit.logs === "exactly") === true;

/** The keys that pair a provider's dumps, and what it tells in its own way. */
export const dumpPair = (provider: string, pair = ""): string => `${provider} ${pair}`;
export const loosePair = (provider: string | undefined, rpc = ""): string => `${provider}/loose ${rpc}`;
