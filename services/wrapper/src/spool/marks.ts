import { closeSync, openSync, readFileSync, readSync, writeFileSync, writeSync } from "node:fs";
import type { UserLog } from "../log-settings.ts";

/** `traced` and `copied` are offsets in the log, or `FINISHED`. `writer` is a pid, or 0 until it has started. */
const SLOTS = ["traced", "copied", "writer"] as const;
type Slot = (typeof SLOTS)[number];
const SLOTS_BYTES = 8 * SLOTS.length;
export const FINISHED = Number.POSITIVE_INFINITY;

/** The process that made a log, and the copy of it that it owes the user. */
export interface Owner {
  pid: number;
  userLog?: UserLog;
}

/** What the threads and processes around one log know of each other. It is changed in place, which takes no new space. */
export class Marks {
  readonly #descriptor: number;

  constructor(file: string) {
    this.#descriptor = openSync(file, "r+");
  }

  static create(file: string, owner: Owner): void {
    const slots = Buffer.from(new Float64Array([0, owner.userLog ? 0 : FINISHED, 0]).buffer);
    writeFileSync(file, Buffer.concat([slots, Buffer.from(JSON.stringify(owner))]), { flag: "wx", mode: 0o600 });
  }

  static ownerIn = (file: string): Owner => JSON.parse(readFileSync(file).toString("utf8", SLOTS_BYTES));

  get(slot: Slot): number {
    const value = new Float64Array(1);
    readSync(this.#descriptor, value, 0, 8, 8 * SLOTS.indexOf(slot));
    return value[0] ?? 0;
  }

  set(slot: Slot, value: number): void {
    try {
      writeSync(this.#descriptor, new Float64Array([value]), 0, 8, 8 * SLOTS.indexOf(slot));
    } catch {
      // A full disk that copies on writing. An old mark only keeps more of the log.
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
