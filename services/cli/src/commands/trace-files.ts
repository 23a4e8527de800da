import { fstatSync, type Stats, statSync } from "node:fs";
import path from "node:path";
import { thresholdsOf } from "@tfwalk/alerts/options";
import { runContext } from "@tfwalk/context";
import { readSpans } from "@tfwalk/input";
import { type Delivery, otlpTarget } from "@tfwalk/otlp";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { TraceOutput } from "@tfwalk/sinks";
import { tracesDirectory } from "@tfwalk/sinks/saved-traces";
import type { TraceFlags } from "./trace.ts";

/** How long a backend may go without taking a request. */
const PATIENCE_MS = 8000;
/** Reading pauses while the backend is this far behind. */
const SPANS_PER_STEP = 4096;

function statOf(file: string): Stats | undefined {
  try {
    return file === "-" ? fstatSync(0) : statSync(file);
  } catch {
    return undefined;
  }
}

function refuseToOverwriteInput(files: string[], out: string | undefined): void {
  const target = out && out !== "-" ? statOf(out) : undefined;
  if (target?.isFile() && files.map(statOf).some((input) => input?.ino === target.ino && input.dev === target.dev)) {
    throw new Error(`--out would overwrite ${out}, which is being read`);
  }
}

/** A file can wait for a slow backend, as a live run cannot. One that stops answering is given up. */
async function keepPace(delivery: Delivery | undefined, backlog: number): Promise<void> {
  while (delivery && delivery.backlog > backlog) {
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), PATIENCE_MS);
    if (!(await delivery.drainTo(delivery.backlog - 1, giveUp.signal))) delivery.stop();
    clearTimeout(timer);
  }
}

/** The exit code. A file that cannot be read does not keep the others from being traced. */
export async function traceFiles(files: string[], flags: TraceFlags): Promise<number> {
  refuseToOverwriteInput(files, flags.out);
  const inputs = { ...flags, thresholds: thresholdsOf(flags), context: await runContext() };
  const allSaved = files.every((file) => path.dirname(path.resolve(file)) === tracesDirectory(flags.state));
  let outFault: Error | undefined;
  const output = new TraceOutput({
    ...flags,
    tellUser,
    target: otlpTarget(flags.otlp),
    savedAs: allSaved ? files : undefined,
    onOutFault: (error) => {
      outFault = error;
    },
  });

  let failed = false;
  for (const file of files) {
    try {
      for await (const batch of readSpans(file, inputs)) {
        for (let from = 0; from < batch.spans.length && !outFault; from += SPANS_PER_STEP) {
          await output.add({ ...batch, spans: batch.spans.slice(from, from + SPANS_PER_STEP) });
          await keepPace(output.delivery, SPANS_PER_STEP);
        }
        if (outFault) break;
      }
    } catch (error) {
      tellUser(reasonOf(error));
      failed = true;
    }
    if (outFault) break;
  }
  await keepPace(output.delivery, 0);
  const delivered = await output.close(AbortSignal.abort());

  // `tfwalk trace … --out - | head` is no fault.
  const readerLeft = (outFault?.cause as NodeJS.ErrnoException | undefined)?.code === "EPIPE";
  if (outFault && !readerLeft) throw outFault;
  return failed || !delivered ? 1 : 0;
}
