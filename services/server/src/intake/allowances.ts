// What each token may take of this replica: in a span of time, and at once.
import { HTTPException } from "hono/http-exception";
import { RateLimiterMemory } from "rate-limiter-flexible";
import { LIMITS } from "./limits.ts";

type Measure = keyof typeof LIMITS.rate;

const WORDS: Record<Measure, string> = {
  requests: `${LIMITS.rate.requests} requests`,
  bytes: `${LIMITS.rate.bytes / 2 ** 20} MiB of records`,
  runs: `${LIMITS.rate.runs} new runs`,
};

/** A refusal of a request that should be sent again. */
export class TryLater extends HTTPException {
  readonly seconds: number;

  constructor(status: 429 | 503, message: string, seconds = 1) {
    super(status, { message });
    this.seconds = seconds;
  }
}

/** Of one request. */
export interface Holding {
  hold(bytes: number): void;
  release(): void;
}

export class Allowances {
  readonly #rates = Object.entries(LIMITS.rate).map(
    ([measure, points]) =>
      [measure as Measure, new RateLimiterMemory({ points, duration: LIMITS.rateSeconds })] as const,
  );
  readonly #held = new Map<string, { requests: number; bytes: number }>();
  #allHeldBytes = 0;

  /** What a request costs is known only later, so the one that uses up a rate passes, and the next waits. */
  async requireRate(token: string): Promise<void> {
    for (const [measure, rate] of this.#rates) {
      const used = await rate.get(token);
      if (!used || used.remainingPoints > 0 || used.msBeforeNext <= 0) continue;
      const message = `A token may send ${WORDS[measure]} in ${LIMITS.rateSeconds} s.`;
      throw new TryLater(429, message, Math.ceil(used.msBeforeNext / 1000));
    }
  }

  charge(token: string, costs: Partial<Record<Measure, number>>): void {
    for (const [measure, rate] of this.#rates) if (costs[measure]) void rate.penalty(token, costs[measure]);
  }

  begin(token: string): Holding {
    const held = this.#held.get(token) ?? { requests: 0, bytes: 0 };
    const busy = () => new TryLater(429, "This token has too much under way at once.");
    if (held.requests >= LIMITS.heldRequests) throw busy();
    held.requests++;
    this.#held.set(token, held);
    let own = 0;
    const add = (bytes: number): void => {
      own += bytes;
      held.bytes += bytes;
      this.#allHeldBytes += bytes;
    };
    return {
      hold: (bytes) => {
        if (held.bytes + bytes > LIMITS.heldBytes) throw busy();
        if (held.bytes + bytes > LIMITS.leastHeldBytes && this.#allHeldBytes + bytes > LIMITS.allHeldBytes)
          throw new TryLater(503, "The server has too much under way at once.");
        add(bytes);
      },
      release: () => {
        add(-own);
        if (--held.requests === 0) this.#held.delete(token);
      },
    };
  }
}
