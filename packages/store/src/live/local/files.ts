// Each tracing process has two files in `STATE/live`: a socket, on which it answers, and a note of its runs, which
// outlasts a kill. docs/internals/formats.md describes them.

import { constants } from "node:fs";
import { open, readdir, rm, stat } from "node:fs/promises";
import path from "node:path";
import { stateDirectory } from "@tfwalk/host/state-directory";
import type { SpanBatch } from "@tfwalk/model";
import { DAY_MS } from "@tfwalk/model";

/** A longer path would be cut without an error, and name another file. */
const MAX_SOCKET_PATH_BYTES = 103;
const LEFT_FOR_MS = DAY_MS;

export const liveDirectory = (state?: string): string => path.join(stateDirectory(state), "live");

/** A part of a saved trace. */
export interface SavedPart {
  file: string;
  from: number;
  to: number;
}

/** The answer to a run's id. `saved` has the spans that it had sent by then, among those of other runs. */
export interface SpansAnswer {
  unsent: SpanBatch;
  saved?: SavedPart;
}

/** The socket's address, which holds until `release`. On Linux a path of any length has a short one. */
export async function socketAddress(stem: string): Promise<{ address: string; release(): Promise<void> }> {
  const file = `${stem}.sock`;
  if (Buffer.byteLength(file) <= MAX_SOCKET_PATH_BYTES) return { address: file, release: async () => {} };
  const directory = await open(path.dirname(stem), constants.O_DIRECTORY);
  return { address: `/proc/self/fd/${directory.fd}/${path.basename(file)}`, release: () => directory.close() };
}

export async function stemsIn(directory: string): Promise<string[]> {
  const names = await readdir(directory).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return [];
    throw error;
  });
  const stems = new Set(names.flatMap((name) => /^([0-9a-f]{12})\.(json|sock|next)$/.exec(name)?.[1] ?? []));
  return [...stems].map((stem) => path.join(directory, stem));
}

/** The note goes first, or a viewer would take a process that has ended for one that was killed. */
export async function removeFiles(stem: string): Promise<void> {
  for (const kind of ["json", "next", "sock"]) await rm(`${stem}.${kind}`, { force: true }).catch(() => {});
}

/** Removes what killed processes left, where no viewer has. */
export async function sweep(directory: string): Promise<void> {
  for (const stem of await stemsIn(directory)) {
    const note = await stat(`${stem}.json`).catch(() => undefined);
    if (note && Date.now() - note.mtimeMs > LEFT_FOR_MS) await removeFiles(stem);
  }
}
