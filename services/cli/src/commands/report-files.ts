import type { RunTree } from "@tfwalk/analysis/run";
import { keepHeapSmall, tuneForLog } from "@tfwalk/host/v8-flags";
import { readRuns } from "@tfwalk/library/read-runs";
import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";

/** From here on the heap is kept small. Below it, the collections would cost time and save little. */
const MANY_SPANS = 200_000;

/** The runs of these logs or saved traces. */
export function readFiles(files: string[], flags: ReaderSettings): Promise<RunTree[]> {
  let isKeptSmall = false;
  function onSpans(count: number): void {
    if (isKeptSmall || count < MANY_SPANS) return;
    keepHeapSmall();
    isKeptSmall = true;
  }
  return readRuns(files, { ...flags, onLogFile: tuneForLog, onSpans });
}
