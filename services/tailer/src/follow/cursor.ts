import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

/** The last bytes read, by which a file is known to be the one that was being read. An inode can be used again. */
export interface Fingerprint {
  end: number;
  sha256: string;
}

const WINDOW_BYTES = 1024;
const CHUNK_BYTES = 1024 * 1024;
/** All files share it: a chunk is used before anything else is read. */
const buffer = Buffer.allocUnsafe(WINDOW_BYTES + CHUNK_BYTES);

const hashOf = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");
export const NOTHING_READ: Fingerprint = { end: 0, sha256: hashOf(new Uint8Array()) };

export const identityOf = ({ dev, ino }: { dev: bigint; ino: bigint }): string => `${dev}:${ino}`;

/** An open file and a place in it. It stays on the same file through a rename or a deletion. */
export class Cursor {
  readonly identity: string;
  fingerprint: Fingerprint;
  readonly #descriptor: number;
  #offset: number;

  /** @param offset where to read from. It may be before the fingerprint's end, to read an unfinished line again. */
  constructor(file: string, offset: number, fingerprint: Fingerprint) {
    // If the name has just become a pipe's, opening it must not block.
    this.#descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    this.identity = identityOf(fstatSync(this.#descriptor, { bigint: true }));
    this.#offset = offset;
    this.fingerprint = fingerprint;
  }

  /** Takes what lies before the offset as read. */
  static at(file: string, offset: number): Cursor {
    const cursor = new Cursor(file, offset, NOTHING_READ);
    const start = Math.max(0, offset - WINDOW_BYTES);
    cursor.fingerprint = { end: offset, sha256: hashOf(cursor.#read(start, offset - start)) };
    return cursor;
  }

  get offset(): number {
    return this.#offset;
  }

  stat(): { size: number; mtimeMs: number; ino: number; birthtimeMs: number; deleted: boolean } {
    const { size, mtimeMs, ino, birthtimeMs, nlink } = fstatSync(this.#descriptor);
    return { size, mtimeMs, ino, birthtimeMs, deleted: nlink === 0 };
  }

  /** Whether the file still holds what was read. */
  get intact(): boolean {
    const start = Math.max(0, this.fingerprint.end - WINDOW_BYTES);
    return this.#matches(this.#read(start, this.fingerprint.end - start));
  }

  /** The next bytes, valid until any cursor reads again; none at the end; nothing if the file has been rewritten. */
  next(): Uint8Array | undefined {
    const behind = this.#offset < this.fingerprint.end;
    if (behind && !this.intact) return undefined;
    // One read takes the old bytes with the new, so that a truncation cannot fall between check and use.
    const start = Math.max(0, this.#offset - WINDOW_BYTES);
    const seen = this.#offset - start;
    const bytes = this.#read(start, seen + CHUNK_BYTES);
    if (!behind && !this.#matches(bytes.subarray(0, seen))) return undefined;
    this.#offset = start + bytes.length;
    if (this.#offset > this.fingerprint.end) {
      this.fingerprint = { end: this.#offset, sha256: hashOf(bytes.subarray(-WINDOW_BYTES)) };
    }
    return bytes.subarray(seen);
  }

  /** The start of the file, valid until any cursor reads again. */
  head(): Uint8Array {
    return this.#read(0, CHUNK_BYTES);
  }

  rewind(): void {
    this.#offset = 0;
    this.fingerprint = NOTHING_READ;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #read(start: number, length: number): Buffer {
    return buffer.subarray(0, readSync(this.#descriptor, buffer, 0, length, start));
  }

  #matches(window: Uint8Array): boolean {
    if (window.length < Math.min(WINDOW_BYTES, this.fingerprint.end)) return false;
    // A writer that does not append, such as a shell's `2>`, keeps its place through a truncation and leaves a hole.
    return hashOf(window) === this.fingerprint.sha256 || window.every((byte) => byte === 0);
  }
}
