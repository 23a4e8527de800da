// Tells a run that is shipped again from another run under the same id. Records may be cut at any event, so it keeps
// checksums of the run's first 1, 2, 4, … events and of all of them, and holds a second shipment against those.
import { crc32 } from "node:zlib";
import type { RunContext } from "@tfwalk/model";
import type { EventsRecord } from "@tfwalk/stream";
import * as z from "zod";

type LogEvent = EventsRecord["events"][number];

export const checksumsShape = z.object({
  /** Of whose run it is. */
  origin: z.number(),
  /** Another build may find other events in the same log. */
  build: z.string().optional(),
  /** How many events `all` covers. */
  count: z.number(),
  /** For a job, which has no events, it is of its end. */
  all: z.number(),
  powers: z.array(z.number()),
  /** The latest shipment that began at event 0 again, and how far it has got. */
  second: z.object({ count: z.number(), all: z.number(), differs: z.boolean() }).optional(),
});

export type Checksums = z.infer<typeof checksumsShape>;

/**
 * Leaves out what may differ between two readings of one log: how its end was noticed, text that is masked, and
 * instance keys, which may be hashed with another salt.
 */
function withEvent(checksum: number, event: LogEvent): number {
  if (event.kind === "end") return crc32(`end ${event.exitCode}`, checksum);
  const block = event.kind === "visit" ? event.name.split("[", 1)[0] : "";
  return crc32(`${event.kind} ${event.t} ${event.line} ${block}`, checksum);
}

const originOf = ({ resource, traceparent }: RunContext): number =>
  crc32(
    JSON.stringify([traceparent, resource["host.name"], resource["terraform.project"], resource["terraform.job.id"]]),
  );

const endOf = ({ job }: EventsRecord): number | undefined => job?.end && crc32(JSON.stringify(job));

const isPowerOfTwo = (count: number): boolean => (count & (count - 1)) === 0;

export const startChecksums = (context: RunContext, build?: string): Checksums => ({
  origin: originOf(context),
  build,
  count: 0,
  all: 0,
  powers: [],
});

/** Takes in what was new in a record, once the run has applied its events up to `nextEvent`. */
export function extendChecksums(sums: Checksums, record: EventsRecord, nextEvent: number): void {
  while (sums.count < nextEvent) {
    sums.all = withEvent(sums.all, record.events[sums.count++ - record.first] as LogEvent);
    if (isPowerOfTwo(sums.count)) sums.powers.push(sums.all);
  }
  sums.all = endOf(record) ?? sums.all;
  // A second shipment that has caught up is the run itself.
  if (sums.second && !sums.second.differs && sums.second.count >= sums.count) sums.second = undefined;
}

/** Whether the record is known not to be of the run that has these checksums. It notes how far a second shipment is. */
export function isOfAnotherRun(sums: Checksums, record: EventsRecord, hasEnded: boolean): boolean {
  const { first, events, context, job } = record;
  if (job) return hasEnded && sums.all !== 0 && (endOf(record) ?? sums.all) !== sums.all;
  if (first === 0 && context && events.length > 0 && sums.count > 0) {
    // A tailer that restarts in another environment must still be able to finish its run.
    sums.second = { count: 0, all: 0, differs: hasEnded && originOf(context) !== sums.origin };
  }
  const { second } = sums;
  if (!second || first !== second.count) return false;
  // Either run could go on from here, and the first must not lose a record to the second.
  if (!hasEnded && first === sums.count) return false;
  for (const event of events) {
    second.all = withEvent(second.all, event);
    const count = ++second.count;
    if (count > sums.count) continue;
    const known = count === sums.count ? sums.all : isPowerOfTwo(count) ? sums.powers[Math.log2(count)] : undefined;
    if (known === undefined ? event.kind === "end" : known !== second.all) second.differs = true;
  }
  return second.differs;
}
