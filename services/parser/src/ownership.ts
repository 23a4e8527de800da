import type { PartitionClaim } from "./checkpoint-store.ts";
import type { Resumed } from "./resume.ts";

export interface Owned extends Resumed {
  save: PartitionClaim["save"];
  /** Whether a batch has come since the claim. */
  reading?: boolean;
  /** What Kafka has as the place to rebuild from, if its commit is up to date. */
  committed?: bigint;
}

/** The partitions that one rebalance dealt to this parser. */
export class Ownership {
  readonly held = new Map<number, Owned>();
  readonly #claims = new Map<number, Promise<Owned>>();
  readonly #neverClaimed: Set<number>;
  readonly #claim: (index: number) => Promise<Owned>;

  constructor(partitions: number[], claim: (index: number) => Promise<Owned>) {
    this.#neverClaimed = new Set(partitions);
    this.#claim = claim;
  }

  /** Claims the partition, unless that has been done or is under way. */
  get(index: number): Promise<Owned> {
    const claiming = this.#claims.get(index) ?? this.#take(index);
    this.#claims.set(index, claiming);
    return claiming;
  }

  /** Forgets the partition's state, so that its next batch claims it again. */
  drop(index: number): void {
    this.#claims.delete(index);
    this.held.delete(index);
  }

  /** A partition with no new record may still have notices that wait. A failure here is met again by its next batch. */
  claimIdle(): void {
    for (const index of this.#neverClaimed) this.get(index).catch(() => {});
  }

  async #take(index: number): Promise<Owned> {
    try {
      const owned = await this.#claim(index);
      this.held.set(index, owned);
      this.#neverClaimed.delete(index);
      return owned;
    } catch (error) {
      this.drop(index);
      throw error;
    }
  }
}
