import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { stateDirectory } from "@tfwalk/service/state-directory";
import { stemOf } from "../location.ts";

const DAY_MS = 86_400_000;

/** Each kind is pruned apart, so that ordinary runs never push out a trace that the backend or history lacks. */
const KEEP = {
  "": { files: 100, bytes: 256 * 2 ** 20, ageMs: 30 * DAY_MS },
  ".unsent": { files: 1000, bytes: 2 ** 30, ageMs: 90 * DAY_MS },
  // Being written, or left by a process that was killed.
  ".partial": { files: Number.POSITIVE_INFINITY, bytes: Number.POSITIVE_INFINITY, ageMs: 7 * DAY_MS },
};
export type Kind = keyof typeof KEEP;

const SAVED_NAME = /^\d{8}T\d{6}Z-[0-9a-f]{6}(\.unsent|\.partial)?\.jsonl$/;

export const newTraceStem = (): string =>
  `${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-${randomBytes(3).toString("hex")}`;

export const tracesDirectory = (state?: string): string => path.join(stateDirectory(state), "traces");

export interface SavedFile {
  file: string;
  /** The part of its name that stays when its kind changes. */
  stem: string;
  kind: Kind;
  bytes: number;
  modifiedMs: number;
}

/** Newest first. */
export function savedTraces(state?: string): SavedFile[] {
  const directory = tracesDirectory(state);
  if (!statSync(directory, { throwIfNoEntry: false })) return [];
  return readdirSync(directory)
    .flatMap((name) => {
      const match = SAVED_NAME.exec(name);
      const file = path.join(directory, name);
      // Another tfwalk may be pruning.
      const stats = match && statSync(file, { throwIfNoEntry: false });
      return stats
        ? [{ file, stem: stemOf(file), kind: (match[1] ?? "") as Kind, bytes: stats.size, modifiedMs: stats.mtimeMs }]
        : [];
    })
    .sort((a, b) => b.modifiedMs - a.modifiedMs);
}

/** The traces of every `run` or `trace` that has finished, newest first. */
export const finishedTraces = (state?: string): string[] =>
  savedTraces(state).flatMap(({ kind, file }) => (kind === ".partial" ? [] : file));

export const latestSavedTrace = (state?: string): string | undefined => finishedTraces(state)[0];

export function pruneTraces(
  state: string | undefined,
  isOnlyCopy: (file: string) => boolean,
  nowMs = Date.now(),
): void {
  const traces = savedTraces(state).map((trace) =>
    trace.kind === "" && isOnlyCopy(trace.file) ? { ...trace, kind: ".unsent" } : trace,
  );
  for (const [kind, keep] of Object.entries(KEEP)) {
    let bytes = 0;
    for (const [index, trace] of traces.filter((saved) => saved.kind === kind).entries()) {
      bytes += trace.bytes;
      const surplus = index >= keep.files || (index > 0 && bytes > keep.bytes);
      if (surplus || nowMs - trace.modifiedMs > keep.ageMs) rmSync(trace.file, { force: true });
    }
  }
}
