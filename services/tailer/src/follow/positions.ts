import { mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { type Log, messageOf } from "@tfwalk/service";
import type { ReaderSnapshot, RunEvents } from "@tfwalk/tflog";
import { lock } from "proper-lockfile";
import { writeWhole } from "../write-whole.ts";
import type { Fingerprint } from "./cursor.ts";

const POSITION_VERSION = 1;
const STALE_LOCK_MS = 3000;

/** How far one file has been read. It holds no raw text. Stored as JSON; docs/formats.md describes it. */
export interface Position {
  /** Names the position's own file. */
  id: string;
  path: string;
  /** Device and inode. */
  identity: string;
  /** Gives run ids, so it stays the same through a rename. */
  source: string;
  /** How many logs this path has held before this one. */
  generation: number;
  fingerprint: Fingerprint;
  /** The reader's offset minus the file's. It is not zero once a run has gone on through a truncation. */
  shift: number;
  reader?: ReaderSnapshot;
  /** It is no log, or is past a limit, and is left alone until it is rewritten. */
  refused?: true;
  /** Events that reading the file again would not give, such as an end by silence. They are stored, then sent. */
  pending?: RunEvents[];
}

export interface Positions {
  readonly found: Position[];
  save(position: Position): Promise<void>;
  remove(id: string): Promise<void>;
  close(): Promise<void>;
}

/** For a tailer without a state directory. */
export const noPositions: Positions = {
  found: [],
  save: async () => {},
  remove: async () => {},
  close: async () => {},
};

function readPosition(file: string, log: Log): Position[] {
  let json: (Position & { version?: unknown }) | undefined;
  try {
    json = JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  if (typeof json?.version === "number" && json.version > POSITION_VERSION) {
    throw new Error(`${file} is from a later tfwalk (format ${json.version}). Upgrade, or use another --state.`);
  }
  if (json?.version === POSITION_VERSION && json.path && json.fingerprint) return [json];
  log.warn(`Set aside ${file}, which is damaged. Its log is read again from the start.`);
  renameSync(file, `${file}.unreadable`);
  return [];
}

/** Waits out the lock of a tailer that was killed, and refuses to share with one that lives. */
export async function openPositions(
  directory: string,
  log: Log,
  onLockLost: (error: Error) => void,
): Promise<Positions> {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const release = await lock(directory, {
    lockfilePath: path.join(directory, "lock"),
    stale: STALE_LOCK_MS,
    retries: { retries: 24, factor: 1, minTimeout: 250 },
    onCompromised: (error) => onLockLost(new Error(`Lost the lock on ${directory}: ${error.message}`)),
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ELOCKED") throw new Error(`Cannot lock ${directory}: ${messageOf(error)}`);
    throw new Error(`Another tfwalk tail is using ${directory}. Give each its own --state.`);
  });
  const fileOf = (id: string): string => path.join(directory, `${id}.json`);
  return {
    found: readdirSync(directory)
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => readPosition(path.join(directory, name), log)),
    save: (position) => writeWhole(fileOf(position.id), JSON.stringify({ ...position, version: POSITION_VERSION })),
    remove: (id) => rm(fileOf(id), { force: true }),
    close: () => release().catch(() => {}),
  };
}
