import type { PartitionOffsets } from "./cluster.ts";

export interface PartitionLag {
  partition: number;
  records: number;
  /** The age of the oldest record that is waiting. */
  seconds: number;
}

interface Position {
  next?: bigint;
  high: bigint;
  waitingSinceMs?: number;
}

/** How far behind one consumer is. Kafka's own figure is no use for the parser, which commits where open runs began. */
export class LagTracker {
  #positions = new Map<number, Position>();
  readonly #expiredUpTo = new Map<number, bigint>();

  assign(partitions: number[]): void {
    this.#positions = new Map(partitions.map((partition) => [partition, { high: 0n }]));
  }

  moved(partition: number, next: bigint, high: bigint, timestampMs: number): void {
    if (!this.#positions.has(partition)) return;
    this.#positions.set(partition, { next, high, waitingSinceMs: next < high ? timestampMs : undefined });
  }

  /** Takes in the broker's figures, and gives how many records it has newly been found to have deleted unread. */
  polled(offsets: Map<number, PartitionOffsets>): number {
    let expired = 0n;
    for (const [partition, { low, high, committed, handled }] of offsets) {
      const position = this.#positions.get(partition);
      if (position) {
        position.high = high;
        position.next ??= handled ?? committed ?? low;
      } else if (this.#positions.size > 0) {
        continue;
      }
      const known = [handled ?? committed, position?.next, this.#expiredUpTo.get(partition)];
      const reached = known.reduce<bigint>(
        (most, offset) => (offset !== undefined && offset > most ? offset : most),
        -1n,
      );
      if (reached >= 0n && reached < low) {
        expired += low - reached;
        this.#expiredUpTo.set(partition, low);
      }
    }
    return Number(expired);
  }

  get all(): PartitionLag[] {
    return [...this.#positions].map(([partition, { next, high, waitingSinceMs }]) => ({
      partition,
      records: next === undefined ? 0 : Math.max(0, Number(high - next)),
      seconds: waitingSinceMs === undefined ? 0 : Math.max(0, Date.now() - waitingSinceMs) / 1000,
    }));
  }
}
