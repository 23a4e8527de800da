// What a run's summary asks of history, which can answer once it has stored the run.

import type { Recording } from "@tfwalk/store/history/record";

/** A store that is locked or broken holds a summary back for no longer. It holds back no exit. */
const WAIT_MS = 5000;

interface Pending<Answer> {
  ask(history: Recording): Promise<Answer>;
  timer: NodeJS.Timeout;
  resolve(answer?: Answer): void;
}

export class AfterStoring<Answer> {
  readonly #awaited = new Map<string, Pending<Answer>>();

  /** Call it before the run is stored. Gives nothing if it never is, or if `ask` fails. */
  ask(runId: string, ask: Pending<Answer>["ask"]): Promise<Answer | undefined> {
    this.#settle(runId);
    return new Promise((resolve) => {
      this.#awaited.set(runId, { ask, resolve, timer: setTimeout(() => this.#settle(runId), WAIT_MS) });
    });
  }

  readonly stored = async (history: Recording, runId: string): Promise<void> => {
    const awaited = this.#awaited.get(runId);
    if (awaited) this.#settle(runId, await awaited.ask(history).catch(() => undefined));
  };

  giveUp(): void {
    for (const runId of this.#awaited.keys()) this.#settle(runId);
  }

  #settle(runId: string, answer?: Answer): void {
    const awaited = this.#awaited.get(runId);
    this.#awaited.delete(runId);
    clearTimeout(awaited?.timer);
    awaited?.resolve(answer);
  }
}
