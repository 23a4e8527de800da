import { addAbortListener } from "node:events";

interface Caller {
  working: number;
  /** Each begins a turn, in the order of asking. */
  waiting: Set<() => void>;
}

/**
 * Shares some workers among callers. No caller has them all, and a free one goes to the caller that has the fewest,
 * so one team's slow questions wait for each other and not in front of another team's.
 */
export class Turns {
  readonly #workers: number;
  /** The one that was served longest ago is first. */
  readonly #callers = new Map<string, Caller>();
  #working = 0;

  constructor(workers: number) {
    this.#workers = workers;
  }

  waitingOf(name: string): number {
    return this.#callers.get(name)?.waiting.size ?? 0;
  }

  /** At `giveUp`, work that has not begun is dropped. */
  async take<Result>(name: string, giveUp: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    giveUp.throwIfAborted();
    const caller = this.#callers.get(name) ?? { working: 0, waiting: new Set() };
    this.#callers.set(name, caller);
    let began = false;
    try {
      await new Promise<void>((resolve, reject) => {
        const listening = addAbortListener(giveUp, () => caller.waiting.delete(begin) && reject(giveUp.reason));
        function begin(): void {
          began = true;
          listening[Symbol.dispose]();
          resolve();
        }
        caller.waiting.add(begin);
        this.#next();
      });
      return await work();
    } finally {
      if (began) {
        caller.working--;
        this.#working--;
      }
      if (caller.working + caller.waiting.size === 0 && this.#callers.get(name) === caller) this.#callers.delete(name);
      this.#next();
    }
  }

  #next(): void {
    if (this.#working >= this.#workers) return;
    const [first] = [...this.#callers]
      .filter(([, { working, waiting }]) => waiting.size > 0 && working < this.#workers - 1)
      .sort(([, a], [, b]) => a.working - b.working);
    const [begin] = first?.[1].waiting ?? [];
    if (!first || !begin) return;
    const [name, caller] = first;
    this.#callers.delete(name);
    this.#callers.set(name, caller);
    caller.waiting.delete(begin);
    caller.working++;
    this.#working++;
    begin();
  }
}
