// The private directory of one `tfwalk run`. Its raw logs hold secrets in clear, and go when the command ends.
import {
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { isAlive } from "./process-table.ts";
import type { Exit } from "./supervise.ts";

/** The log of the command itself, and of any Terraform below it that no shim started. */
export const SHARED = "shared";

/** What a shim tells of the Terraform that it started. */
export interface Start {
  /** The shim's own. */
  pid?: number;
  directory: string;
  /** The path of a Terragrunt unit, from where the command was run. */
  unit?: string;
  /** The few variables that say where its trace belongs. */
  env: NodeJS.ProcessEnv;
  secrets: string[];
  /** The user's own log is being copied from this one, so no part of it may be released. */
  copied: boolean;
}

const ABANDONED_AFTER_MS = 6 * 3_600_000;

export class Spool {
  readonly directory: string;

  constructor(directory: string) {
    this.directory = directory;
  }

  static create(): Spool {
    const spool = new Spool(mkdtempSync(path.resolve(tmpdir(), `tfwalk-spool-${process.pid}-`)));
    spool.createLog(SHARED);
    return spool;
  }

  logFile(id: string): string {
    return path.join(this.directory, `${id}.log`);
  }

  /** Left to itself, Terraform would make it readable by all. */
  createLog(id: string): string {
    writeFileSync(this.logFile(id), "", { flag: "wx", mode: 0o600 });
    return this.logFile(id);
  }

  /** The processes whose start has not been taken yet, oldest first. */
  newcomers(): string[] {
    const names = readdirSync(this.directory).filter((name) => name.endsWith(".start"));
    return names.map((name) => path.basename(name, ".start")).sort();
  }

  get isEmpty(): boolean {
    return statSync(this.logFile(SHARED)).size === 0 && this.newcomers().length === 0;
  }

  put(id: string, ...[kind, record]: ["start", Start] | ["exit", Exit]): void {
    const file = path.join(this.directory, `${id}.${kind}`);
    writeFileSync(`${file}.new`, JSON.stringify(record), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  /** Reads a record and removes it. */
  take<Kind extends "start" | "exit">(id: string, kind: Kind): { start: Start; exit: Exit }[Kind] | undefined {
    const file = path.join(this.directory, `${id}.${kind}`);
    if (!statSync(file, { throwIfNoEntry: false })) return undefined;
    const record = JSON.parse(readFileSync(file, "utf8"));
    rmSync(file);
    return record;
  }

  remove(): void {
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 2 });
  }
}

/** Removes this user's spools whose tfwalk was killed, once no Terraform that outlived it can be using them. */
export function removeAbandonedSpools(nowMs = Date.now()): void {
  for (const name of readdirSync(tmpdir())) {
    const pid = /^tfwalk-spool-(\d+)-\w{6}$/.exec(name)?.[1];
    if (!pid || isAlive(Number(pid))) continue;
    const directory = path.join(tmpdir(), name);
    try {
      const stats = lstatSync(directory);
      if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) continue;
      const files = [".", ...readdirSync(directory)].map((file) => lstatSync(path.join(directory, file)));
      if (files.every(({ mtimeMs }) => nowMs - mtimeMs > ABANDONED_AFTER_MS)) new Spool(directory).remove();
    } catch {
      // Another tfwalk is removing it.
    }
  }
}
