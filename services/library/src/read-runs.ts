import { collectRuns, MAX_SPANS, type RunTree, tooManySpans } from "@tfwalk/analysis/run";
import { tellUser } from "@tfwalk/host/terminal";
import type { SpanBatch } from "@tfwalk/model";
import type { Input } from "@tfwalk/trace/input/input-bytes";
import { type InputOptions, readSpans } from "@tfwalk/trace/input/read-spans";
import { spanLimit } from "@tfwalk/trace/input/span-limit";

interface RunsOptions extends InputOptions {
  /** Is told how many spans have been read so far. */
  onSpans?(count: number): void;
}

const isFile = (input: Input): input is string => typeof input === "string";

async function* spansOf(inputs: Input[], options: RunsOptions): AsyncGenerator<SpanBatch> {
  const distinct = [...new Set(inputs)];
  const limitFor = await spanLimit(distinct.filter(isFile), options, MAX_SPANS, tooManySpans);
  let count = 0;
  for (const input of distinct) {
    for await (const batch of readSpans(input, {
      ...options,
      detail: "full",
      ...limitFor(isFile(input) ? input : "-"),
    })) {
      count += batch.spans.length;
      options.onSpans?.(count);
      yield batch;
    }
  }
}

/** The runs that have ended in these logs or saved traces. */
export const readRuns = (inputs: Input[], options: RunsOptions): Promise<RunTree[]> =>
  collectRuns(spansOf(inputs, options), {
    onOpenRuns(count) {
      const names = inputs.map((input) => (isFile(input) ? input : "the stream")).join(", ");
      const open = count === 1 ? "1 run has not ended, and is" : `${count} runs have not ended, and are`;
      (options.guest?.warn ?? tellUser)(`${names}: ${open} left out`);
    },
  });
