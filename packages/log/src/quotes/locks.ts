// The lock by key that many providers have copied from the SDK says when a call asks for it, and when it has it.
import type { Quote } from "../events/quote-events.ts";
import { LIMITS } from "../limits.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { type LockQueue, quotesOf } from "./state.ts";

const LOCK_LINE = /^Lock(ing|ed) "((?:[^"\\]|\\.){1,1024})"(?::|$)/;
/** A lock that is free is had at once. */
const WAIT_US = 100_000;
const LONG_US = 2e6;

export function quoteOfQueue({ provider, saidUs, saidLine, served, lastedUs }: LockQueue): Quote | undefined {
  if (lastedUs < LONG_US) return undefined;
  const timing = { saidUs, saidLine, durationMs: Math.round(lastedUs / 1000), times: served };
  return { speaker: "provider", provider, message: "Locking ***", place: "lock_wait", ...timing };
}

/** Gives a quote when a long queue has just emptied. */
export function readLockLine(provider: string, message: string, { run, scrub, line }: LineContext): Quote | undefined {
  const [, ending, name] = LOCK_LINE.exec(message) ?? [];
  if (!name || !run || scrub.strict) return undefined;
  const [quotes, key] = [quotesOf(run), scrub.standIn(name)];
  quotes.locks ??= [];
  const queue = quotes.locks.find((each) => each.key === key && each.provider === provider);
  if (ending === "ing") {
    if (queue) queue.waiting++;
    else if (quotes.locks.length < LIMITS.lockQueues)
      quotes.locks.push({ provider, key, saidUs: run.latestUs, saidLine: line, waiting: 1, served: 0, lastedUs: 0 });
    return undefined;
  }
  if (!queue) return undefined;
  queue.lastedUs = run.latestUs - queue.saidUs;
  if (queue.lastedUs >= WAIT_US) queue.served++;
  if (--queue.waiting > 0) return undefined;
  quotes.locks.splice(quotes.locks.indexOf(queue), 1);
  return quoteOfQueue(queue);
}
