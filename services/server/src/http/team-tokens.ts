import { setTimeout as sleep } from "node:timers/promises";
import type { Grant } from "@tfwalk/model/grant";
import { hashOfToken, type StoredToken } from "@tfwalk/store/history";

/** A revoked token opens nothing after this long. */
const TRUSTED_FOR_MS = 2000;
/** However many unknown tokens are tried, the store is asked no more often than this. */
const READ_EVERY_MS = 250;

/** All the teams' tokens, read as one list. So a guess costs no query of its own, and nothing is kept of it. */
export class TeamTokens {
  readonly #list: () => Promise<StoredToken[]>;
  #grants = new Map<string, Grant>();
  /** When the reading began that gave them. */
  #readAtMs = Number.NEGATIVE_INFINITY;
  #triedAtMs = Number.NEGATIVE_INFINITY;
  #reading: Promise<void> | undefined;

  constructor(list: () => Promise<StoredToken[]>) {
    this.#list = list;
  }

  /** A token that was made a moment ago is known. Rejects while the store does not answer. */
  async grantOf(token: string): Promise<Grant | undefined> {
    const [hash, askedAtMs] = [hashOfToken(token), performance.now()];
    while (this.#readAtMs < askedAtMs - (this.#grants.has(hash) ? TRUSTED_FOR_MS : 0)) {
      this.#reading ??= this.#read().finally(() => {
        this.#reading = undefined;
      });
      await this.#reading;
    }
    return this.#grants.get(hash);
  }

  async #read(): Promise<void> {
    await sleep(Math.max(0, this.#triedAtMs + READ_EVERY_MS - performance.now()));
    this.#triedAtMs = performance.now();
    this.#grants = new Map((await this.#list()).map(({ hash, grant }) => [hash, grant]));
    this.#readAtMs = this.#triedAtMs;
  }
}
