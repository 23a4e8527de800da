import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { readFile, rename, rm } from "node:fs/promises";
import path from "node:path";
import { PARTIAL_SUFFIX, writeWhole } from "../write-whole.ts";

export interface KeyedRecord {
  key: string;
  value: string;
}

export interface Segment {
  name: string;
  bytes: number;
}

const HEADER = "tfwalk outbox 1";
const DAY_MS = 86_400_000;
const SEGMENT_NAME = /^\d{16}-[0-9a-f]{8}\.records$/;

/**
 * Scrubbed records that Kafka does not have yet, as files whose names sort oldest first.
 *
 * Processes share a directory without a lock. Each takes over the files that it finds when it starts, sends in order,
 * and deletes only what was acknowledged, so the worst that two can do is to send a file twice.
 */
export class Outbox {
  readonly directory: string;
  /** Oldest first. */
  readonly segments: Segment[] = [];
  bytes = 0;
  readonly #writer = randomBytes(4).toString("hex");
  #stamp: number;

  constructor(directory: string) {
    this.directory = directory;
    mkdirSync(directory, { recursive: true, mode: 0o700 });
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
    for (const name of readdirSync(directory)) {
      // Left by a process that was killed while it wrote, and whose position had therefore not moved.
      const abandoned = name.endsWith(PARTIAL_SUFFIX) && Number(name.slice(0, 16)) < Date.now() - DAY_MS;
      if (abandoned) rmSync(path.join(directory, name), { force: true });
    }
    this.#stamp = Number(newest.slice(0, 16));
  }

  /** Calls must not overlap. */
  async add(records: KeyedRecord[]): Promise<void> {
    this.#stamp = Math.max(this.#stamp + 1, Date.now());
    const name = `${String(this.#stamp).padStart(16, "0")}-${this.#writer}.records`;
    const content = Buffer.from(`${HEADER}\n${records.map(({ key, value }) => `${key} ${value}\n`).join("")}`);
    await writeWhole(path.join(this.directory, name), content);
    this.#enlist({ name, bytes: content.length });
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
  async read({ name }: Segment): Promise<KeyedRecord[] | undefined> {
    const file = path.join(this.directory, name);
    let lines: string[];
    try {
      lines = (await readFile(file, "utf8")).split("\n");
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
  async remove(count: number): Promise<void> {
    for (const { name } of this.segments.slice(0, count)) await rm(path.join(this.directory, name), { force: true });
    for (const { bytes } of this.segments.splice(0, count)) this.bytes -= bytes;
  }

  #enlist(segment: Segment): void {
    this.segments.push(segment);
    this.bytes += segment.bytes;
  }
}
