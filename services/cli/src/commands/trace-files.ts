import { fstatSync, type Stats, statSync } from "node:fs";
import path from "node:path";
import { openLocalOutputs } from "@tfwalk/export";
import { thresholdsOf } from "@tfwalk/export/alerts/options";
import { otlpTarget } from "@tfwalk/export/otlp/target";
import { keepMargin } from "@tfwalk/host/disk";
import { reasonOf, tellUser } from "@tfwalk/host/terminal";
import { tuneForLog } from "@tfwalk/host/v8-flags";
import type { SpanBatch } from "@tfwalk/model";
import { isTaken, savedTraces, takenByBackend, tracesDirectory } from "@tfwalk/store/history/spool/files";
import type { FleetDestination } from "@tfwalk/tailer/fleet-destination";
import { type InputOptions, readSpans } from "@tfwalk/trace/input/read-spans";
import { isId, underStrict } from "./stored-runs.ts";
import type { TraceFlags } from "./trace.ts";

/** The backend can hold reading back only between steps. */
const SPANS_PER_STEP = 4096;
/** At the end, for a server that takes nothing. */
const SERVER_WAIT_MS = 10_000;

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

async function storedSpans(ids: string[], flags: TraceFlags): Promise<SpanBatch[]> {
  const { askSpansToSend } = await import("@tfwalk/store/query");
  if (flags.project || flags.pathAttributes) tellUser("a stored run keeps its own project and attributes");
  return underStrict(await askSpansToSend(ids, flags.state, flags.detail === "auto"), flags);
}

/** The backend has got these files, or these stored runs, so nothing of them need wait for it any longer. */
async function dropUnsent(files: string[], stored: SpanBatch[] | undefined, state: string | undefined): Promise<void> {
  for (const trace of savedTraces(state).filter(({ kind }) => kind === ".unsent")) {
    if (!stored && files.some((file) => path.resolve(file) === trace.file)) takenByBackend(trace);
    if (stored && isTaken(trace)) {
      const { removeRuns } = await import("@tfwalk/store/history");
      await removeRuns(
        trace,
        stored.map(({ runId }) => runId),
      );
    }
  }
}

/** Leaves the logs' events in the outbox at once, however much waits there. */
async function openServer({ server, state, quiet }: TraceFlags): Promise<FleetDestination | undefined> {
  if (!server) return undefined;
  const { openFleetDestination } = await import("@tfwalk/tailer/fleet-destination");
  const info = (line: string): void => (quiet ? undefined : tellUser(line));
  const warn = (line: string): void => tellUser(`warning: ${line}`);
  const ended = Promise.resolve();
  return openFleetDestination({ server, state, info, warn, beforeWrite: keepMargin, ended, unhurried: true }).catch(
    (error) => void warn(`nothing is sent to the server: ${reasonOf(error)}`),
  );
}

/** The exit code. A file that cannot be read does not keep the others from being traced. */
export async function traceFiles(files: string[], flags: TraceFlags): Promise<number> {
  refuseToOverwriteInput(files, flags.out);
  const allSaved = files.every((file) => path.dirname(path.resolve(file)) === tracesDirectory(flags.state));
  const target = otlpTarget(flags.otlp);
  const stored = files.every(isId) ? await storedSpans(files, flags) : undefined;
  const storedIds = stored?.filter(({ spans }) => spans.some(({ type }) => type === "run")).map(({ runId }) => runId);
  // Only a log has events.
  let fleet: Promise<FleetDestination | undefined> | undefined;
  let spansOnly = stored !== undefined;
  const inputs: InputOptions = {
    ...flags,
    onLogFile: tuneForLog,
    thresholds: thresholdsOf(flags),
    async onEvents(batches, origin) {
      fleet ??= openServer(flags);
      await (await fleet)?.send(batches, origin);
    },
    onSavedTrace() {
      spansOnly = true;
    },
  };
  let outFault: Error | undefined;
  const outputs = openLocalOutputs({
    ...flags,
    source: "files",
    tellUser,
    target,
    savedAs: storedIds ?? (allSaved ? files : undefined),
    onFault: (error) => {
      outFault = error;
    },
  });

  let failed = false;
  for (const batches of stored ? [stored] : files.map((file) => readSpans(file, inputs))) {
    try {
      for await (const batch of batches) {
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
  const server = await fleet;
  await Promise.all([outputs.close(), server?.close(SERVER_WAIT_MS)]);
  if (flags.server && spansOnly && !flags.quiet)
    tellUser("only logs are sent to the server, not saved traces or stored runs");
  if (target && outputs.delivered && !failed && !outFault && (stored || allSaved))
    await dropUnsent(files, stored, flags.state).catch(() => {});

  // `tfwalk trace … --out - | head` is no fault.
  const readerLeft = (outFault?.cause as NodeJS.ErrnoException | undefined)?.code === "EPIPE";
  if (outFault && !readerLeft) throw outFault;
  return failed || !outputs.delivered || server?.complete === false ? 1 : 0;
}
