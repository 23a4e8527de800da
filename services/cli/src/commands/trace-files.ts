import { fstatSync, type Stats, statSync } from "node:fs";
import path from "node:path";
import { thresholdsOf } from "@tfwalk/alerts/options";
import { tracesDirectory } from "@tfwalk/history/spool";
import { readSpans } from "@tfwalk/input";
import { otlpTarget } from "@tfwalk/otlp";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { openLocalOutputs } from "@tfwalk/sinks";
import type { TraceFlags } from "./trace.ts";

/** The backend can hold reading back only between steps. */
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

/** The exit code. A file that cannot be read does not keep the others from being traced. */
export async function traceFiles(files: string[], flags: TraceFlags): Promise<number> {
  refuseToOverwriteInput(files, flags.out);
  const inputs = { ...flags, thresholds: thresholdsOf(flags) };
  const allSaved = files.every((file) => path.dirname(path.resolve(file)) === tracesDirectory(flags.state));
  let outFault: Error | undefined;
  const outputs = openLocalOutputs({
    ...flags,
    source: "files",
    tellUser,
    target: otlpTarget(flags.otlp),
    savedAs: allSaved ? files : undefined,
    onFault: (error) => {
      outFault = error;
    },
  });

  let failed = false;
  for (const file of files) {
    try {
      for await (const batch of readSpans(file, inputs)) {
        for (let from = 0; from < batch.spans.length && !outFault; from += SPANS_PER_STEP) {
          await outputs.add([{ ...batch, spans: batch.spans.slice(from, from + SPANS_PER_STEP) }]);
        }
        if (outFault) break;
      }
    } catch (error) {
      tellUser(reasonOf(error));
      failed = true;
    }
    if (outFault) break;
  }
  await outputs.close();

  // `tfwalk trace … --out - | head` is no fault.
  const readerLeft = (outFault?.cause as NodeJS.ErrnoException | undefined)?.code === "EPIPE";
  if (outFault && !readerLeft) throw outFault;
  return failed || !outputs.delivered ? 1 : 0;
}
