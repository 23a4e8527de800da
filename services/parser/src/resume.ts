// Where a partition that has just been claimed goes on from, given what Redis and Kafka remember.
import type { RunSettings } from "@tfwalk/engine";
import { FIRST_EDITION } from "@tfwalk/model";
import { messageOf } from "@tfwalk/service";
import type { PartitionOffsets } from "@tfwalk/stream";
import { isOfFirstEdition, type PartitionState, readCheckpoint } from "./checkpoint.ts";
import { changeEdition, type Editions, readEditions } from "./editions.ts";
import { Partition } from "./partition.ts";

export interface Remembered {
  /** The partition's hash in Redis. */
  fields: Map<string, string>;
  /** Of every partition of the topic. */
  offsets: Map<number, PartitionOffsets>;
}

export interface Resumed {
  partition: Partition;
  /** What Kafka's commit says of editions, or nothing if there is no commit of ours. */
  remark?: string;
  /** Present if a checkpoint was due, and Kafka has to be read again in its place. */
  rebuild?: { unreadable?: string };
}

/** With no commit, the first release may still have been here: it produced its first spans before it committed. */
function editionsWithoutCommit({ fields, offsets }: Remembered, edition: number): Editions {
  const seenNearby = [...offsets.values()].some(({ handled, remark }) => handled !== undefined && !remark);
  return { current: seenNearby || isOfFirstEdition(fields) ? FIRST_EDITION : edition, earlier: [] };
}

/** @param edition that which the consumer group has agreed on */
export function resume(index: number, remembered: Remembered, edition: number, settings: RunSettings): Resumed {
  const { fields } = remembered;
  const offsets = remembered.offsets.get(index);
  if (!offsets) throw new Error(`Kafka has no partition ${index} of the logs topic.`);
  const { low, high, committed = low, handled } = offsets;
  const inRange = (offset: bigint | undefined): offset is bigint =>
    offset !== undefined && low <= offset && offset <= high;

  const remark = handled === undefined ? undefined : (offsets.remark ?? "");
  const before = remark === undefined ? editionsWithoutCommit(remembered, edition) : readEditions(remark);
  const startingAt = (start: PartitionState | bigint): Partition =>
    new Partition(start, inRange(handled) ? handled : 0n, settings, changeEdition(before, edition, high));

  let unreadable: string | undefined;
  try {
    // With no commit of ours, the topic is new or someone has reset the group, and the checkpoint is from before.
    const checkpoint = handled === undefined ? undefined : readCheckpoint(fields);
    if (checkpoint && inRange(checkpoint.next)) return { partition: startingAt(checkpoint), remark };
  } catch (error) {
    unreadable = messageOf(error);
  }
  const rebuild = handled !== undefined || fields.has("next") ? { unreadable } : undefined;
  return { partition: startingAt(inRange(committed) ? committed : low), remark, rebuild };
}
