import { chmodSync, existsSync, mkdirSync, openSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { type Kind, newTraceStem, tracesDirectory } from "@tfwalk/history/spool";
import { type BeforeWrite, LineFile } from "./line-file.ts";

/** A trace in the state directory, which only its owner can read. */
export class SavedTrace {
  readonly #stem: string;
  readonly #lines: LineFile;
  #kind: Kind = ".partial";
  #unsent = false;

  constructor(state?: string, beforeWrite?: BeforeWrite) {
    const directory = tracesDirectory(state);
    this.#stem = path.join(directory, newTraceStem());
    const open = (): number => {
      mkdirSync(directory, { recursive: true, mode: 0o700 });
      chmodSync(directory, 0o700);
      return openSync(this.file, "wx", 0o600);
    };
    this.#lines = new LineFile(this.file, open, beforeWrite);
  }

  /** Its name says how far it has got. */
  get file(): string {
    return `${this.#stem}${this.#kind}.jsonl`;
  }

  write(lines: string): void {
    this.#lines.write(lines);
  }

  /** Before or after `close`. */
  markUnsent(): void {
    this.#unsent = true;
    if (this.#kind === "") this.#become(".unsent");
  }

  close(): void {
    this.#lines.close();
    this.#become(this.#unsent ? ".unsent" : "");
  }

  discard(): void {
    this.#lines.abandon();
    if (existsSync(this.file)) rmSync(this.file);
  }

  #become(kind: Kind): void {
    renameSync(this.file, `${this.#stem}${kind}.jsonl`);
    this.#kind = kind;
  }
}
