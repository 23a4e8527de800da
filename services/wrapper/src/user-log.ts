import { writeFile } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { DISK_MARGIN_BYTES } from "@tfwalk/host/disk";
import { Cursor } from "@tfwalk/tailer/cursor";
import { LevelFilter } from "./level-filter.ts";
import { type UserLog, wantsLines } from "./log-settings.ts";
import { toBytes } from "./raw-bytes.ts";
import { LogSpace } from "./spool/log-space.ts";
import { FINISHED, type Marks } from "./spool/marks.ts";
import type { Spool } from "./spool/spool.ts";

const POLL_MS = 20;

export interface UserLogCopy {
  spool: Spool;
  id: string;
  marks: Marks;
  userLog: UserLog;
  /** The log's writer has ended. */
  ended: Promise<unknown>;
  warn(line: string): void;
}

/** Tracing stops when space is short, and then the copy must not fall behind. */
const TIGHT_POLL_MS = 10;

type Write = (bytes: Buffer) => Promise<void>;

async function copyLines(copy: UserLogCopy, cursor: Cursor, space: LogSpace, write: Write): Promise<void> {
  const { spool, marks, userLog } = copy;
  const filter = new LevelFilter(userLog);
  let over = false;
  void copy.ended.then(() => {
    over = true;
  });
  let warned = false;
  function warnOfGap(): void {
    if (!warned) copy.warn(`${userLog.file ?? "TF_LOG"} may lack lines, because space ran short in ${spool.directory}`);
    warned = true;
  }
  function startOver(): void {
    cursor.rewind();
    marks.set("copied", 0);
    warnOfGap();
  }

  /** With the trace given up, the spool must hold no more than is yet to be copied. */
  async function release(): Promise<void> {
    const { heldBytes } = space;
    const freeBytes = spool.freeBytes(heldBytes);
    const urgent = freeBytes < DISK_MARGIN_BYTES;
    if (freeBytes === 0) warnOfGap();
    if (await space.releaseTo(cursor.offset - filter.heldBytes, { urgent })) return;
    // A line that is written between this look and the truncation is lost, so it is the last resort.
    if (urgent && heldBytes > freeBytes / 8 && cursor.stat().size === cursor.offset) {
      space.empty();
      startOver();
    }
  }

  for (let last = false; ; ) {
    const bytes = cursor.next();
    // The guard has emptied it.
    if (!bytes) startOver();
    else if (bytes.length > 0) await write(filter.push(Buffer.from(bytes)));
    else if (last) break;
    else if (over) last = true;
    else await sleep(spool.tracing ? POLL_MS : TIGHT_POLL_MS);
    if (bytes?.length) marks.set("copied", Math.max(0, cursor.offset - filter.heldBytes));
    if (!over && !spool.tracing) await release();
  }
  await write(filter.finish());
}

/** Writes the log that the user asked for, from the spool, until the process has ended and all is copied. */
export async function copyUserLog(copy: UserLogCopy): Promise<void> {
  const { spool, id, userLog, marks } = copy;
  const cursor = Cursor.at(spool.file(id, "log"), wantsLines(userLog) ? marks.get("copied") : 0);
  const space = new LogSpace(spool.file(id, "log"));
  let file: FileHandle | undefined;
  try {
    // As Terraform opens it, which never waits for the reader of a named pipe.
    file = userLog.file ? await open(toBytes(userLog.file), "a+") : undefined;
    // Off the main thread, which must stay free to relay signals.
    if (wantsLines(userLog))
      await copyLines(copy, cursor, space, (bytes) => promisify(writeFile)(file?.fd ?? 2, bytes));
  } finally {
    marks.set("copied", FINISHED);
    cursor.close();
    space.close();
    await file?.close();
  }
}
