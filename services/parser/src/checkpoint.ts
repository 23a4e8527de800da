// A partition's open runs as the fields of a Redis hash; docs/formats.md lists them. Each run is a snapshot and a
// journal of the records since. The journal is folded into a new snapshot once it is the larger, so that over a run
// the bytes written follow the bytes read, however large the run's state is.
import { advance, type Run, restoreRun, saveRun } from "@tfwalk/engine";
import type { EventsRecord } from "@tfwalk/stream";

const CHECKPOINT_VERSION = "1";
/** Below this a snapshot is not worth its work. */
const SMALL_JOURNAL_LENGTH = 64 * 1024;

export interface OpenRun {
  run: Run;
  firstOffset: bigint;
  lastOffset: bigint;
  writtenAtMs: number;
  /** How old its latest events already were when they were shipped. */
  ageMs: number;
  /** Records that have been applied since the last save, as they were in Kafka. */
  unsaved: string[];
  stored?: { snapshotLength: number; journalLength: number; entries: number };
}

export interface EndedRun {
  offset: bigint;
  /** Events before this one were applied, so that a record of them is only a repeat. */
  nextEvent: number;
}

export interface PartitionState {
  next: bigint;
  open: Map<string, OpenRun>;
  /** Oldest first. */
  ended: Map<string, EndedRun>;
}

export interface Changes {
  /** Whatever is stored is to be dropped first. */
  afresh: boolean;
  /** An empty value deletes the field. */
  fields: Map<string, string>;
}

type Fields = Map<string, string>;

const snapshotField = (runId: string): string => `run:${runId}`;
const journalField = (runId: string, entry: number): string => `journal:${runId}:${entry}`;
const endedField = (runId: string): string => `ended:${runId}`;

function withHeader({ firstOffset, lastOffset, writtenAtMs, ageMs }: OpenRun, body: string): string {
  return `${firstOffset} ${lastOffset} ${writtenAtMs} ${ageMs}\n${body}`;
}

function splitHeader(text: string): [Omit<OpenRun, "run" | "unsaved">, string] {
  const end = text.indexOf("\n");
  const [first = "", last = "", writtenAt, age] = text.slice(0, end).split(" ");
  const offsets = { firstOffset: BigInt(first), lastOffset: BigInt(last) };
  return [{ ...offsets, writtenAtMs: Number(writtenAt), ageMs: Number(age) }, text.slice(end + 1)];
}

export function writePosition(fields: Fields, next: bigint): void {
  fields.set("version", CHECKPOINT_VERSION).set("next", String(next));
}

export function writeRun(fields: Fields, runId: string, open: OpenRun): void {
  const entry = withHeader(open, `[${open.unsaved.join(",")}]`);
  const { stored } = open;
  open.unsaved = [];
  if (stored && stored.journalLength + entry.length <= Math.max(stored.snapshotLength, SMALL_JOURNAL_LENGTH)) {
    fields.set(journalField(runId, stored.entries++), entry);
    stored.journalLength += entry.length;
    return;
  }
  eraseRun(fields, runId, open);
  const snapshot = withHeader(open, saveRun(open.run));
  fields.set(snapshotField(runId), snapshot);
  open.stored = { snapshotLength: snapshot.length, journalLength: 0, entries: 0 };
}

export function eraseRun(fields: Fields, runId: string, { stored }: OpenRun): void {
  if (!stored) return;
  fields.set(snapshotField(runId), "");
  for (let entry = 0; entry < stored.entries; entry++) fields.set(journalField(runId, entry), "");
}

export function writeEnded(fields: Fields, runId: string, ended: EndedRun | undefined): void {
  fields.set(endedField(runId), ended ? `${ended.offset} ${ended.nextEvent}` : "");
}

function readRun(fields: Fields, runId: string, snapshot: string): OpenRun {
  const [header, saved] = splitHeader(snapshot);
  const stored = { snapshotLength: snapshot.length, journalLength: 0, entries: 0 };
  const open: OpenRun = { ...header, run: restoreRun(saved), unsaved: [], stored };
  for (let entry = fields.get(journalField(runId, 0)); entry; entry = fields.get(journalField(runId, stored.entries))) {
    const [progress, records] = splitHeader(entry);
    // What these give was sent before they were saved.
    for (const record of JSON.parse(records) as EventsRecord[]) advance(open.run, record);
    Object.assign(open, progress);
    stored.journalLength += entry.length;
    stored.entries++;
  }
  return open;
}

/** Gives nothing if there is no checkpoint, and throws if there is one that this release cannot read. */
export function readCheckpoint(fields: Fields): PartitionState | undefined {
  const next = fields.get("next");
  if (next === undefined) return undefined;
  const version = fields.get("version");
  if (version !== CHECKPOINT_VERSION) throw new Error(`format ${version}; this release reads ${CHECKPOINT_VERSION}`);
  const open = new Map<string, OpenRun>();
  const ended: [string, EndedRun][] = [];
  for (const [field, value] of fields) {
    const [kind, runId = ""] = field.split(":");
    if (kind === "run") open.set(runId, readRun(fields, runId, value));
    if (kind === "ended") {
      const [offset = "", nextEvent] = value.split(" ");
      ended.push([runId, { offset: BigInt(offset), nextEvent: Number(nextEvent) }]);
    }
  }
  return { next: BigInt(next), open, ended: new Map(ended.sort(([, a], [, b]) => Number(a.offset - b.offset))) };
}
