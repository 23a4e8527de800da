import { randomUUID } from "node:crypto";
import { type Dependency, type Log, messageOf, OutageError, pause } from "@tfwalk/host";
import type { History } from "@tfwalk/store/history";

const RETRY_MS = 500;
const RENEW_MS = 1000;

export interface Systems {
  history(): Promise<History>;
  /** Whether history takes writes. */
  writing: Dependency;
  log: Log;
}

export async function write<Result>(systems: Systems, work: (history: History) => Promise<Result>): Promise<Result> {
  try {
    const result = await work(await systems.history());
    systems.writing.answered();
    return result;
  } catch (error) {
    const problem = new OutageError(`Cannot keep the runs that are sent here, so they wait: ${messageOf(error)}`);
    systems.writing.failed(problem);
    throw problem;
  }
}

/** The time for which this serve has the lease on the stages. All that it knows of runs ends with it. */
export class Term {
  readonly owner = randomUUID();
  readonly signal: AbortSignal;
  readonly systems: Systems;
  readonly #over = new AbortController();

  constructor(systems: Systems, stop: AbortSignal) {
    this.systems = systems;
    this.signal = AbortSignal.any([stop, this.#over.signal]);
  }

  end(): void {
    this.#over.abort();
  }

  /** Tries until history answers, and rejects only when the term is over. */
  async persist<Result>(work: (history: History) => Promise<Result>): Promise<Result> {
    for (;;) {
      this.signal.throwIfAborted();
      try {
        return await work(await this.systems.history());
      } catch (error) {
        await write(this.systems, () => Promise.reject(error)).catch(() => pause(RETRY_MS, this.signal));
      }
    }
  }

  async begin(): Promise<void> {
    const hold = () => this.persist(({ waiting }) => waiting.holdLease(this.owner));
    if (await hold()) return;
    this.systems.log.info("Waiting for the lease on the runs that are sent, which another serve has or had.");
    while (!(await hold())) await pause(RENEW_MS, this.signal);
  }

  /** Until the lease is another's. */
  async renew(): Promise<void> {
    while ((await this.persist(({ waiting }) => waiting.holdLease(this.owner))) === "kept") {
      this.systems.writing.answered();
      await pause(RENEW_MS, this.signal);
    }
    this.systems.log.info("Another serve has taken over the runs that are sent.");
  }
}
