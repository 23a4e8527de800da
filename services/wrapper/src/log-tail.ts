import { execFile } from "node:child_process";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const READ_BYTES = 256 << 10;
const RELEASE_STEP_BYTES = 16 << 20;

/** Reads what is added to a spool file, which is never rotated or replaced. */
export class LogTail {
  readonly #file: string;
  readonly #descriptor: number;
  readonly #buffer = Buffer.allocUnsafe(READ_BYTES);
  #offset = 0;
  #releasedTo = process.platform === "linux" ? 0 : Number.POSITIVE_INFINITY;

  constructor(file: string) {
    this.#file = file;
    this.#descriptor = openSync(file, "r");
  }

  get writtenAtMs(): number {
    return fstatSync(this.#descriptor).mtimeMs;
  }

  /** Nothing at the file's end. The chunk holds until the next read. */
  read(): Buffer | undefined {
    const length = readSync(this.#descriptor, this.#buffer, 0, READ_BYTES, this.#offset);
    this.#offset += length;
    return length > 0 ? this.#buffer.subarray(0, length) : undefined;
  }

  /**
   * Gives back the disk space of what has been read, by punching a hole. Truncating would race with the writer and
   * lose lines. Where `fallocate` is missing or the file system cannot do it, the space stays in use.
   */
  release(): void {
    const end = this.#offset - (this.#offset % RELEASE_STEP_BYTES);
    if (end <= this.#releasedTo) return;
    this.#releasedTo = end;
    execFile("fallocate", ["--punch-hole", "--offset", "0", "--length", `${end}`, this.#file], () => {});
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
