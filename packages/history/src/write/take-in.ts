// Saved traces whose runs are not stored: those of release 0.1.0, and those of a run that found the store locked.
import { createReadStream, statSync } from "node:fs";
import { readTrace } from "@tfwalk/otlp";
import { reasonOf } from "@tfwalk/service/terminal";
import type { Store } from "../database/store.ts";
import { stemOf } from "../location.ts";
import { Recorder, type Write } from "./recorder.ts";

export async function notTaken({ db }: Store, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const taken = new Set((await db.selectFrom("taken_traces").select("name").execute()).map(({ name }) => name));
  return files.filter((file) => !taken.has(stemOf(file)));
}

/** Well over the number of traces that a state directory keeps. */
const NAMES_KEPT = 5000;

export function markTaken(store: Store, file: string): Promise<void> {
  return store.write(async (db) => {
    await db
      .insertInto("taken_traces")
      .values({ name: stemOf(file) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    const firstSurplus = db
      .selectFrom("taken_traces")
      .select("name")
      .orderBy("name", "desc")
      .limit(1)
      .offset(NAMES_KEPT);
    await db.deleteFrom("taken_traces").where("name", "<=", firstSurplus).execute();
  });
}

/** Another tfwalk has pruned or renamed it, or the file's server or this process is in trouble. */
const MAY_PASS = /^(ENOENT|ESTALE|EIO|ETIMEDOUT|EMFILE|ENFILE)$/;

/** Give it the newest first: of a run that was saved twice, the first is kept. Each file is read once. */
export async function takeIn(store: Store, files: string[], warn: (line: string) => void): Promise<void> {
  for (const file of await notTaken(store, files)) {
    let readAgain = false;
    const onFault = (error: NodeJS.ErrnoException): void => {
      readAgain = MAY_PASS.test(error.code ?? "");
      if (!readAgain) warn(`${file} is left out of history: ${reasonOf(error)}`);
    };
    for await (const write of writesOf(file, onFault)) await write(store);
    if (!readAgain) await markTaken(store, file);
  }
}

async function* writesOf(file: string, onFault: (error: Error) => void): AsyncGenerator<Write> {
  try {
    const recorder = new Recorder(statSync(file).mtimeMs);
    for await (const batch of readTrace(createReadStream(file), () => {})) {
      const write = recorder.add(batch);
      if (write) yield write;
    }
  } catch (error) {
    onFault(error as Error);
  }
}
