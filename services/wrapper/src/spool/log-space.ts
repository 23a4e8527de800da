import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, ftruncateSync, openSync } from "node:fs";

const BLOCK_BYTES = 4096;
const STEP_BYTES = 4 * 2 ** 20;
/** The largest file of tmpfs, XFS and Btrfs, and that of ext4. All of them keep a file's empty part off the disk. */
const LARGEST_FILES = ["9223372036854775807", "17592186040320"];

/** The disk space of one log, which Terraform holds open and appends to. It stays on the file through a deletion. */
export class LogSpace {
  readonly #descriptor: number;
  #canPunch = process.platform === "linux";
  #canSeal = process.platform === "linux";
  #punchedTo = 0;

  constructor(file: string) {
    this.#descriptor = openSync(file, "r+");
  }

  get heldBytes(): number {
    return fstatSync(this.#descriptor).blocks * 512;
  }

  get deleted(): boolean {
    return fstatSync(this.#descriptor).nlink === 0;
  }

  /**
   * Frees what lies before the offset, in steps, by punching a hole, which loses no line. A reader looks back at its
   * last block, so that stays. Gives false where `fallocate` is missing or the file system cannot do it.
   */
  async releaseTo(offset: number, { urgent = false } = {}): Promise<boolean> {
    const stepBytes = urgent ? BLOCK_BYTES : STEP_BYTES;
    const end = Math.max(0, Math.floor((offset - BLOCK_BYTES) / stepBytes) * stepBytes);
    if (this.#canPunch && end > 0 && end !== this.#punchedTo) {
      this.#punchedTo = end;
      this.#canPunch = await this.#succeeds("fallocate", ["--punch-hole", "--length", `${end}`, "/dev/fd/3"]);
    }
    return this.#canPunch;
  }

  /** Frees all of it. A line that has not been read is lost. */
  empty(): void {
    ftruncateSync(this.#descriptor);
  }

  /**
   * Empties the log for good: at the largest size that a file can have, every append fails, which Terraform ignores,
   * and nobody has to stay and watch. Gives false if it has to be emptied again.
   */
  async seal(): Promise<boolean> {
    this.empty();
    if (!this.#canSeal) return false;
    for (const size of LARGEST_FILES) {
      // Node's own call stops at 2^53. A line may have slipped in before this one.
      if (await this.#succeeds("dd", ["if=/dev/null", "of=/dev/fd/3", "bs=1", `seek=${size}`])) {
        return this.heldBytes === 0;
      }
    }
    this.#canSeal = false;
    return false;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  async #succeeds(program: string, args: string[]): Promise<boolean> {
    try {
      const child = spawn(program, args, { stdio: ["ignore", "ignore", "ignore", this.#descriptor] });
      return (await once(child, "exit"))[0] === 0;
    } catch {
      return false;
    }
  }
}
