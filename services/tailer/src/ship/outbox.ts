import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { rename } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import { removePartials, writeWhole } from "../write-whole.ts";

export interface KeyedRecord {
  key: string;
  value: string;
}

export interface Segment {
  name: string;
  bytes: number;
  /** Until it is on disk. */
  content?: Buffer;
}

const HEADER = "tfwalk outbox 1";
const SEGMENT_NAME = /^\d{16}-[0-9a-f]{8}\.records$/;
/** A younger one may be another process's, which would have to write it again. */
const PARTIAL_AGE_MS = 5000;

/**
 * Scrubbed records that the fleet does not have yet, as files whose names sort oldest first. The newest stay in memory
 * while the disk does not take them, and can be shipped from there.
 *
 * Processes share a directory without a lock. Each takes over the files that it finds when it starts, sends in order,
 * and deletes only what was acknowledged, so the worst that two can do is to send a file twice.
 *
 * Files are read and deleted without Node's threads, where each call would wait behind every flush to disk.
 */
export class Outbox {
  readonly directory: string;
  /** Oldest first. */
  readonly segments: Segment[] = [];
  bytes = 0;
  /** The part of `bytes` that is only in memory. */
  unsavedBytes = 0;
  /** Why the disk last refused a segment. */
  fault: unknown;
  readonly #beforeWrite: (file: string, bytes: number) => void;
  readonly #writer = randomBytes(4).toString("hex");
  /** Or a segment could be saved after it was shipped and removed. */
  readonly #inTurn = pLimit(1);
  #stamp = 0;

  /** @param beforeWrite throws if the disk cannot spare that much */
  constructor(directory: string, beforeWrite: (file: string, bytes: number) => void = () => {}) {
    this.directory = directory;
    this.#beforeWrite = beforeWrite;
    if (!existsSync(directory)) return;
    const list = (): string[] =>
      readdirSync(directory)
        .filter((name) => SEGMENT_NAME.test(name))
        .sort();
    // A listing made while another process writes can hold a file and miss the one before it. A second one cannot,
    // up to where the first ended.
    const newest = list().at(-1) ?? "";
    for (const name of list()) {
      const stats = statSync(path.join(directory, name), { throwIfNoEntry: false });
      if (stats && name <= newest) this.#enlist({ name, bytes: stats.size });
    }
    removePartials(directory, PARTIAL_AGE_MS);
    this.#stamp = Number(newest.slice(0, 16));
  }

  async add(records: KeyedRecord[]): Promise<void> {
    this.#stamp = Math.max(this.#stamp + 1, Date.now());
    const name = `${String(this.#stamp).padStart(16, "0")}-${this.#writer}.records`;
    const content = Buffer.from(`${HEADER}\n${records.map(({ key, value }) => `${key} ${value}\n`).join("")}`);
    this.#enlist({ name, bytes: content.length, content });
    await this.save();
  }

  /** Writes what is only in memory, in order and as far as the disk takes it, so that a crash leaves no hole. */
  save(): Promise<void> {
    return this.#inTurn(async () => {
      const firstUnsaved = this.segments.findLastIndex(({ content }) => !content) + 1;
      try {
        if (this.unsavedBytes === 0) return;
        mkdirSync(this.directory, { recursive: true, mode: 0o700 });
        if (this.fault) removePartials(this.directory, PARTIAL_AGE_MS);
        for (const segment of this.segments.slice(firstUnsaved)) {
          const file = path.join(this.directory, segment.name);
          this.#beforeWrite(file, segment.bytes);
          await writeWhole(file, segment.content ?? "");
          segment.content = undefined;
          this.unsavedBytes -= segment.bytes;
          this.fault = undefined;
        }
      } catch (error) {
        this.fault = error;
      }
    });
  }

  /** The oldest segments, up to about this size. */
  oldest(bytes: number): Segment[] {
    let total = 0;
    const over = this.segments.findIndex((segment) => {
      total += segment.bytes;
      return total > bytes;
    });
    return this.segments.slice(0, over === -1 ? undefined : Math.max(1, over));
  }

  /** Gives nothing for a file that is damaged or from a later release, which is renamed and left for a person. */
  async read({ name, content }: Segment): Promise<KeyedRecord[] | undefined> {
    const file = path.join(this.directory, name);
    let lines: string[];
    try {
      lines = (content ?? readFileSync(file)).toString().split("\n");
    } catch (error) {
      // Another process has shipped it.
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
      throw error;
    }
    if (lines[0] !== HEADER || lines.at(-1) !== "") {
      await rename(file, `${file}.unreadable`);
      return undefined;
    }
    return lines.slice(1, -1).map((line) => {
      const space = line.indexOf(" ");
      return { key: line.slice(0, space), value: line.slice(space + 1) };
    });
  }

  /** Deletes the oldest segments, in order, so that what is left after a crash has no hole. */
  remove(count: number): Promise<void> {
    return this.#inTurn(async () => {
      for (const { name, content } of this.segments.slice(0, count)) {
        if (!content) rmSync(path.join(this.directory, name), { force: true });
      }
      for (const { bytes, content } of this.segments.splice(0, count)) {
        this.bytes -= bytes;
        if (content) this.unsavedBytes -= bytes;
      }
    });
  }

  /** Deletes the segments that were begun before this time, and gives the number of their records. */
  async drop(beforeMs = Number.POSITIVE_INFINITY): Promise<number> {
    const old = this.segments.filter(({ name }) => Number(name.slice(0, 16)) < beforeMs);
    let records = 0;
    for (const segment of old) records += (await this.read(segment).catch(() => undefined))?.length ?? 0;
    await this.remove(old.length);
    return records;
  }

  /** Any process that still uses the directory makes it again. */
  removeIfEmpty(): void {
    try {
      rmdirSync(this.directory);
      rmdirSync(path.dirname(this.directory));
    } catch {
      // It holds something, or was never made.
    }
  }

  #enlist(segment: Segment): void {
    this.segments.push(segment);
    this.bytes += segment.bytes;
    if (segment.content) this.unsavedBytes += segment.bytes;
  }
}
