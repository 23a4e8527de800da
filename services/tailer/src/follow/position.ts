import type { ReaderSnapshot, RunEvents } from "@tfwalk/log";
import type { Fingerprint } from "./cursor.ts";

/** How far one file has been read. It holds no raw text. Stored as JSON; docs/internals/formats.md describes it. */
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

/** For a tailer that keeps none. */
export const noPositions: Positions = {
  found: [],
  save: async () => {},
  remove: async () => {},
  close: async () => {},
};
