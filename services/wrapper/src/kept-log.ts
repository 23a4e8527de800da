// `run --keep-log`: a copy of the very bytes that are traced, so that its lines have the numbers that the spans give.
import { closeSync, fstatSync, lstatSync, openSync, readSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { reasonOf } from "@tfwalk/host/terminal";
import type { Start } from "./describe-start.ts";
import type { Spool } from "./spool/spool.ts";

export interface KeepLogOptions {
  file: string;
  spool: Spool;
  /** Throws if the disk cannot spare this. */
  beforeWrite(file: string, bytes: number): void;
  tellUser(line: string): void;
}

export interface KeptLog {
  write(bytes: Uint8Array): void;
  close(whole: boolean): void;
}

function numbered(file: string, number: number): string {
  const { dir, name, ext } = path.parse(file);
  return number === 1 ? file : path.join(dir, `${name}.${number}${ext}`);
}

/** Whether it looks as this module leaves a file: private, and with the line by which Terraform begins. */
function isKeptLog(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || (stats.mode & 0o077) !== 0) return false;
  const descriptor = openSync(file, "r");
  try {
    const start = Buffer.alloc(4096);
    return /(Terraform|OpenTofu) version: /.test(start.toString("latin1", 0, readSync(descriptor, start)));
  } finally {
    closeSync(descriptor);
  }
}

/** Those of an earlier command hold its secrets, and would pass for this one's. */
export function removeNumberedLogs(file: string): void {
  for (let number = 2; isKeptLog(numbered(file, number)); number++) rmSync(numbered(file, number));
}

/** A new file, because others may be able to read the old one, or have it open. */
function createPrivate(file: string): number {
  if (lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error("it is not a regular file");
  rmSync(file, { force: true });
  return openSync(file, "wx", 0o600);
}

/** The first log to have a line is kept in the file that was named, and later ones in NAME.2.EXT and so on. */
export function logKeeper({ spool, beforeWrite, tellUser, ...options }: KeepLogOptions) {
  let count = 0;
  return (id: string, { label }: Start): KeptLog => {
    let file: string | undefined;
    let descriptor: number | undefined;
    let givenUp = false;

    /** The guard removes it, and says so, when something else fills its disk. */
    const removed = (): boolean => descriptor !== undefined && fstatSync(descriptor).nlink === 0;
    function release(): void {
      if (descriptor !== undefined) closeSync(descriptor);
      descriptor = undefined;
      givenUp = true;
    }

    return {
      write(bytes) {
        if (givenUp || removed()) return release();
        file ??= numbered(options.file, ++count);
        try {
          beforeWrite(file, bytes.length);
          if (descriptor === undefined) {
            descriptor = createPrivate(file);
            symlinkSync(path.resolve(file), spool.file(id, "kept"));
          }
          writeFileSync(descriptor, bytes);
        } catch (error) {
          if (descriptor !== undefined) rmSync(file, { force: true });
          release();
          tellUser(`warning: cannot keep the log in ${file}: ${reasonOf(error)}`);
        }
      },
      close(whole) {
        const what = `${whole ? "the" : "the start of the"} log${label ? ` of ${label}` : ""}`;
        if (descriptor !== undefined && !removed()) tellUser(`kept ${what} in ${file}; it holds secrets in clear text`);
        release();
      },
    };
  };
}
