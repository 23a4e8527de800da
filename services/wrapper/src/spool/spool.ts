// The private directory of one `tfwalk run`. Its raw logs hold secrets in clear, and go when the command ends.
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { DISK_MARGIN_BYTES, diskOf } from "@tfwalk/host/disk";
import type { Start } from "../describe-start.ts";
import { type UserLog, wantsLines } from "../log-settings.ts";
import type { Exit } from "../supervise.ts";
import { claimSpool } from "./claim.ts";
import { Marks } from "./marks.ts";
import { namesIn, ShimDirectory } from "./shim-directory.ts";

/** The log of the command itself, and of any Terraform below it that no shim started. */
export const SHARED = "shared";

export const MEMORY = "/dev/shm";
/** What the logs of a spool in memory may hold. */
export const MEMORY_LIMIT_BYTES = 64 * 2 ** 20;

/** An exit is written over this, so that it is recorded on a disk that has filled since the start. */
const ROOM_FOR_EXIT = " ".repeat(1024);

interface Records {
  start: Start;
  exit: Exit;
}
/** `kept` is a link to the copy that `--keep-log` makes. */
type Kind = "log" | "marks" | "kept" | keyof Records;

export class Spool {
  readonly directory: string;
  readonly shims: ShimDirectory;
  /** Tracing goes on while this file exists. To remove it is possible even on a full disk. */
  readonly #tracingFile: string;

  constructor(directory: string) {
    this.directory = directory;
    this.shims = new ShimDirectory(directory);
    this.#tracingFile = path.join(directory, "tracing");
  }

  static createIn(parent: string): Spool {
    const spool = new Spool(mkdtempSync(path.resolve(parent, `tfwalk-spool-${process.pid}-`)));
    try {
      spool.shims.create(claimSpool(spool.directory));
      writeFileSync(spool.#tracingFile, "", { mode: 0o600 });
      return spool;
    } catch (error) {
      rmSync(spool.directory, { recursive: true, force: true });
      throw error;
    }
  }

  /** Once false, it stays so, and what is read from a log may have holes. */
  get tracing(): boolean {
    return existsSync(this.#tracingFile);
  }

  stopTracing(): void {
    rmSync(this.#tracingFile, { force: true });
  }

  get inMemory(): boolean {
    return path.dirname(this.directory) === MEMORY;
  }

  /** The space that is left beside logs that hold this much. The limit in memory is met at the margin. */
  freeBytes(heldBytes: number): number {
    const { freeBytes } = diskOf(this.directory);
    return this.inMemory ? Math.min(freeBytes, DISK_MARGIN_BYTES + MEMORY_LIMIT_BYTES - heldBytes) : freeBytes;
  }

  file(id: string, kind: Kind): string {
    return path.join(this.directory, `${id}.${kind}`);
  }

  /** The ids that have such a file, oldest first. */
  ids(kind: Kind): string[] {
    return namesIn(this.directory)
      .flatMap((name) => (name.endsWith(`.${kind}`) ? path.basename(name, `.${kind}`) : []))
      .sort();
  }

  /** Left to itself, Terraform would make the log readable by all. */
  createLog(id: string, userLog: UserLog | undefined): Marks {
    Marks.create(this.file(id, "marks"), { pid: process.pid, userLog: wantsLines(userLog) ? userLog : undefined });
    writeFileSync(`${this.file(id, "exit")}.new`, ROOM_FOR_EXIT, { mode: 0o600 });
    writeFileSync(this.file(id, "log"), "", { flag: "wx", mode: 0o600 });
    return new Marks(this.file(id, "marks"));
  }

  removeLog(id: string): void {
    for (const kind of ["log", "marks"] as const) rmSync(this.file(id, kind), { force: true });
  }

  /** A shim makes its log before it starts Terraform, and on a busy machine tells of that start much later. */
  get hasShimLogs(): boolean {
    return this.ids("log").some((id) => id !== SHARED);
  }

  get isEmpty(): boolean {
    return statSync(this.file(SHARED, "log")).size === 0 && !this.hasShimLogs;
  }

  put<K extends keyof Records>(id: string, kind: K, record: Records[K]): void {
    const file = this.file(id, kind);
    writeFileSync(`${file}.new`, JSON.stringify(record), { mode: 0o600, flag: kind === "exit" ? "r+" : "w" });
    renameSync(`${file}.new`, file);
  }

  /** Reads a record and removes it. */
  take<K extends keyof Records>(id: string, kind: K): Records[K] | undefined {
    const file = this.file(id, kind);
    if (!existsSync(file)) return undefined;
    const record = JSON.parse(readFileSync(file, "utf8"));
    rmSync(file);
    return record;
  }

  /** They hold the values of variables. */
  removeStarts(): void {
    for (const name of namesIn(this.directory).filter((name) => /\.start(\.new)?$/.test(name))) {
      rmSync(path.join(this.directory, name), { force: true });
    }
  }

  remove(): void {
    this.stopTracing();
    this.shims.divertLinks();
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 2 });
    this.shims.removeIfUnused();
  }
}
