// A run's own events cannot say who has the lock that it waits for, so that is looked up as its notice leaves.

import { setMaxListeners } from "node:events";
import { describeHolder, type LockHolder } from "@tfwalk/model";
import type { Message } from "@tfwalk/present/notices";
import type { Notice } from "@tfwalk/trace/alerts";
import pTimeout from "p-timeout";
import QuickLRU from "quick-lru";

export type HolderOf = (runId: string) => Promise<LockHolder | undefined>;

/** After this, the notice leaves without a name. A busy machine needs seconds, and the wait that it tells of is minutes old. */
const LOOK_UP_MS = 10_000;
/** An exit waits no longer than this for a name. */
const AT_EXIT_MS = 2000;

export class Holders {
  readonly #holderOf: HolderOf;
  readonly #byAlert = new QuickLRU<string, { found: Promise<void>; holder?: LockHolder }>({ maxSize: 10_000 });
  readonly #giveUp = new AbortController();

  constructor(holderOf: HolderOf) {
    this.#holderOf = holderOf;
    setMaxListeners(0, this.#giveUp.signal);
  }

  /** What the notice has to wait for, if anything. A resolution waits with its firing, so as not to overtake it. */
  lookUp({ kind, status, alertId, runId }: Notice): Promise<void> | undefined {
    if (kind === "state_lock" && status === "firing" && !this.#byAlert.has(alertId)) {
      const entry: { found: Promise<void>; holder?: LockHolder } = {
        found: pTimeout(this.#holderOf(runId), { milliseconds: LOOK_UP_MS, signal: this.#giveUp.signal }).then(
          (holder) => void Object.assign(entry, { holder }),
          () => {},
        ),
      };
      this.#byAlert.set(alertId, entry);
    }
    return this.#byAlert.get(alertId)?.found;
  }

  /** The message, with the holder if one was found. */
  named(message: Message): Message {
    const { notice } = message;
    const holder = this.#byAlert.get(notice.alertId)?.holder;
    if (!holder || notice.status !== "firing") return message;
    const summary = `${notice.summary}. ${describeHolder(holder)}`;
    return { ...message, holder, notice: { ...notice, summary } };
  }

  async settled(): Promise<void> {
    const timer = setTimeout(() => this.#giveUp.abort(), AT_EXIT_MS);
    await Promise.all([...this.#byAlert.values()].map(({ found }) => found));
    clearTimeout(timer);
  }
}
