// A partition's open runs as the fields of a Redis hash; docs/internals/formats.md lists them. Each run is a snapshot and a
// journal of the records since. The journal is folded into a new snapshot once it is the larger, so that over a run
// the bytes written follow the bytes read, however large the run's state is.

import type { Span } from "@tfwalk/model";
import type { EventsRecord } from "@tfwalk/stream";
import { isEventsRecord } from "@tfwalk/stream/decode";
import { advance, type TracedRun } from "@tfwalk/trace";
import { restoreRun, saveRun } from "@tfwalk/trace/stored";
import * as z from "zod";
import { jsonOf, offsetText, parsed } from "./field-text.ts";
import { type Checksums, checksumsShape } from "./repeats.ts";

const CHECKPOINT_VERSION = 1;
/** Below this a snapshot is not worth its work. */
const SMALL_JOURNAL_LENGTH = 64 * 1024;

export interface OpenRun {
  run: TracedRun;
  firstOffset: bigint;
  lastOffset: bigint;
  writtenAtMs: number;
  /** How old its latest events already were when they were shipped. */
  ageMs: number;
  /** When it was closed as incomplete, if nothing has come since. It is kept in case its tailer comes back. */
  abandonedAtMs?: number;
  /** Absent unless one build has read all of its log. */
  checksums?: Checksums;
  /** Records that have been applied since the last save, as they were in Kafka. */
  unsaved: string[];
  /** Spans that were sent in an earlier life, and have been made again. After an upgrade they are sent again too. */
  remade?: Span[];
  stored?: { snapshotLength: number; journalLength: number; entries: number };
}

export interface EndedRun {
  offset: bigint;
  /** Events before this one were applied, so that a record of them is only a repeat. */
  nextEvent: number;
  checksums?: Checksums;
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

const numberText = z.string().min(1).transform(Number).pipe(z.number());
const headerShape = z.tuple([offsetText, offsetText, numberText, numberText]);
const endedShape = z.tuple([offsetText, offsetText.transform(Number)]);
const journalShape = z.array(z.custom<EventsRecord>(isEventsRecord));

const extraShape = z.object({ abandonedAtMs: z.number().optional(), checksums: checksumsShape.optional() });

const snapshotField = (runId: string): string => `run:${runId}`;
const journalField = (runId: string, entry: number): string => `journal:${runId}:${entry}`;
const endedField = (runId: string): string => `ended:${runId}`;
const extraField = (runId: string): string => `extra:${runId}`;

type Extra = z.infer<typeof extraShape>;

const writeExtra = (fields: Fields, runId: string, { abandonedAtMs, checksums }: Extra) =>
  fields.set(
    extraField(runId),
    abandonedAtMs === undefined && !checksums ? "" : JSON.stringify({ abandonedAtMs, checksums }),
  );

function readExtra(fields: Fields, runId: string): Extra {
  return parsed(extraShape, jsonOf(fields.get(extraField(runId)) ?? "{}"), "the extra field of a run");
}

function withHeader({ firstOffset, lastOffset, writtenAtMs, ageMs }: OpenRun, body: string): string {
  return `${firstOffset} ${lastOffset} ${writtenAtMs} ${ageMs}\n${body}`;
}

function splitHeader(text: string): [Omit<OpenRun, "run" | "unsaved">, string] {
  const end = text.indexOf("\n");
  const words = text.slice(0, Math.max(0, end)).split(" ");
  const [firstOffset, lastOffset, writtenAtMs, ageMs] = parsed(headerShape, words, "the header of a run");
  return [{ firstOffset, lastOffset, writtenAtMs, ageMs }, text.slice(end + 1)];
}

export function writePosition(fields: Fields, next: bigint): void {
  fields.set("version", String(CHECKPOINT_VERSION)).set("next", String(next));
}

export function writeRun(fields: Fields, runId: string, open: OpenRun): void {
  const entry = withHeader(open, `[${open.unsaved.join(",")}]`);
  const { stored } = open;
  open.unsaved = [];
  writeExtra(fields, runId, open);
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
  writeExtra(fields, runId, ended ?? {});
}

function readRun(fields: Fields, runId: string, snapshot: string): OpenRun {
  const [header, saved] = splitHeader(snapshot);
  const stored = { snapshotLength: snapshot.length, journalLength: 0, entries: 0 };
  const remade: Span[] = [];
  const open: OpenRun = { ...header, run: restoreRun(saved), unsaved: [], remade, stored };
  for (let entry = fields.get(journalField(runId, 0)); entry; entry = fields.get(journalField(runId, stored.entries))) {
    const [progress, records] = splitHeader(entry);
    for (const record of parsed(journalShape, jsonOf(records), "a journal"))
      for (const span of advance(open.run, record).batch.spans) remade.push(span);
    Object.assign(open, progress);
    stored.journalLength += entry.length;
    stored.entries++;
  }
  return Object.assign(open, readExtra(fields, runId));
}

/** Gives nothing if there is no checkpoint, and throws if there is one that this release cannot read. */
export function readCheckpoint(fields: Fields): PartitionState | undefined {
  const next = fields.get("next");
  if (next === undefined) return undefined;
  const version = parsed(numberText, fields.get("version"), "the version");
  if (version !== CHECKPOINT_VERSION) {
    const writer = version > CHECKPOINT_VERSION ? "a newer" : "an older";
    throw new Error(`it has format ${version}, from ${writer} tfwalk; this one reads format ${CHECKPOINT_VERSION}`);
  }
  const open = new Map<string, OpenRun>();
  const ended: [string, EndedRun][] = [];
  for (const [field, value] of fields) {
    const [kind, runId = ""] = field.split(":");
    if (kind === "run") open.set(runId, readRun(fields, runId, value));
    if (kind === "ended") {
      const [offset, nextEvent] = parsed(endedShape, value.split(" "), "the entry of an ended run");
      ended.push([runId, { offset, nextEvent, checksums: readExtra(fields, runId).checksums }]);
    }
  }
  // A journal with a hole in it would leave its run behind the offset, with nothing to say so.
  const replayed = [...open.values()].reduce((sum, { stored }) => sum + (stored?.entries ?? 0), 0);
  const entries = [...fields.keys()].filter((field) => field.startsWith("journal:"));
  if (entries.length !== replayed) throw new Error("a journal lacks an entry or its snapshot");
  ended.sort(([, a], [, b]) => Number(a.offset - b.offset));
  return { next: parsed(offsetText, next, "the offset"), open, ended: new Map(ended) };
}
