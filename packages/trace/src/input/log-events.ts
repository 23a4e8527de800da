import { LogReader, type ReaderOptions, type RunEvents, UnreadableLogError } from "@tfwalk/log";
import type { Chunks } from "./input-bytes.ts";

/** A log's events. If reading fails, the last that come before the error are the ends of the runs that were open. */
export async function* readEvents(chunks: Chunks, options: ReaderOptions): AsyncGenerator<RunEvents[]> {
  const reader = new LogReader(options);
  let begun = false;
  try {
    for await (const chunk of chunks) {
      const batches = reader.push(chunk);
      begun ||= batches.length > 0;
      yield batches;
    }
  } catch (error) {
    // Spans that have already left would otherwise never get their parents.
    if (begun) yield reader.endRuns({ reason: "end_of_log" });
    throw error;
  }
  yield reader.finish();
  if (reader.stats.runs === 0) throw new UnreadableLogError("it is not a Terraform log");
}
