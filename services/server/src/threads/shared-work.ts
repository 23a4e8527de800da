import { addAbortListener } from "node:events";

interface Work<Result> {
  result: Promise<Result>;
  callers: number;
  unwanted: AbortController;
}

/** Work that is done once for all who ask for it at the same time, and given up when the last of them has left. */
export class SharedWork<Result> {
  readonly #underWay = new Map<string, Work<Result>>();

  /** Callers with one key are given one result, so the key must hold all that decides what each may see. */
  async join(key: string, left: AbortSignal, start: (unwanted: AbortSignal) => Promise<Result>): Promise<Result> {
    left.throwIfAborted();
    const work = this.#underWay.get(key) ?? this.#begin(key, start);
    work.callers++;
    const listening = addAbortListener(left, () => {
      if (--work.callers > 0) return;
      this.#forget(key, work);
      work.unwanted.abort();
    });
    try {
      return await work.result;
    } finally {
      listening[Symbol.dispose]();
      this.#forget(key, work);
    }
  }

  #begin(key: string, start: (unwanted: AbortSignal) => Promise<Result>): Work<Result> {
    const unwanted = new AbortController();
    const work = { result: start(unwanted.signal), callers: 0, unwanted };
    this.#underWay.set(key, work);
    return work;
  }

  #forget(key: string, work: Work<Result>): void {
    if (this.#underWay.get(key) === work) this.#underWay.delete(key);
  }
}
