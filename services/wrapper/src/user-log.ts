import { writeFile } from "node:fs";
import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { LevelFilter } from "./level-filter.ts";
import { type UserLog, wantsLines } from "./log-settings.ts";
import { LogTail } from "./log-tail.ts";

const POLL_MS = 20;

/** Writes the log that the user asked for, from the spool, until the process has ended and all is copied. */
export async function copyUserLog(spoolFile: string, log: UserLog, ended: Promise<unknown>): Promise<void> {
  const tail = new LogTail(spoolFile);
  // As Terraform opens it, which never waits for the reader of a named pipe.
  const file = log.file ? await open(log.file, "a+") : undefined;
  // Off the main thread, which must stay free to relay signals.
  const write = (bytes: Buffer): Promise<void> => promisify(writeFile)(file?.fd ?? 2, bytes);
  const filter = new LevelFilter(log);
  let over = false;
  void ended.then(() => {
    over = true;
  });
  try {
    if (!wantsLines(log)) return;
    for (let last = false; !last; ) {
      last = over;
      for (let chunk = tail.read(); chunk; chunk = tail.read()) await write(filter.push(chunk));
      if (!over) await sleep(POLL_MS);
    }
    await write(filter.finish());
  } finally {
    tail.close();
    await file?.close();
  }
}
