// Sends each message to the one reader that knows its shape. A message that none knows goes no further.

import { buildLines } from "../core/build-lines.ts";
import { readCrashLine } from "../core/crash.ts";
import { emitCycle } from "../core/cycle.ts";
import { emitListedError, readErrorItem, readEvalLine } from "../core/eval-lines.ts";
import { graphLines, holdDumpLine } from "../core/graph-lines.ts";
import { packageLines } from "../core/package-lines.ts";
import { providerLines } from "../core/provider-lines.ts";
import { requestLines } from "../core/request-lines.ts";
import { runLines } from "../core/run-lines.ts";
import { stateLines } from "../core/state-lines.ts";
import { testLines } from "../core/test-lines.ts";
import { readErrorLine, vertexLines } from "../core/vertex-lines.ts";
import { readAddressFirst, workLines } from "../core/work-lines.ts";
import { endDump, readDumpLine } from "../http/wire-dump.ts";
import { readOldPluginLine, readPluginContinuation } from "../plugin/plugin-lines.ts";
import { endRecord, readFieldLine } from "../plugin/structured.ts";
import { provisionerLines } from "../quotes/speakers.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { hasOneOf, Openings } from "../text/openings.ts";

/** Where one opening begins another, the longer comes first. */
export const coreLines = {
  ...runLines,
  ...graphLines,
  ...vertexLines,
  ...workLines,
  ...providerLines,
  ...stateLines,
  ...requestLines,
  ...buildLines,
  ...packageLines,
  ...testLines,
  ...provisionerLines,
};
const coreOpenings = new Openings(coreLines);

export const PLUGIN_OPENINGS = ["provider.", "plugin."];
export const BACKEND_OPENING = "backend-";

/** Whether the message at `at` was relayed from a plugin or a backend's SDK, under a logger of its own. */
export const hasNamedLogger = hasOneOf([...PLUGIN_OPENINGS, BACKEND_OPENING]);

export function readCoreMessage(text: string, at: number, end: number, hasZone: boolean, context: LineContext): void {
  const known = coreOpenings.find(text, at);
  if (known) {
    known.value(text.slice(at + known.opening.length, end).trimEnd(), context);
    return;
  }
  // Eval trees and the older plugin prefixes went out before stamps had a zone.
  if (hasZone && context.level !== "debug") return;
  const message = text.slice(at, end).trimEnd();
  if (!hasZone && readOldPluginLine(message, context)) return;
  if (!hasZone) readEvalLine(message, context);
  if (context.level === "debug") readAddressFirst(message, context);
}

/** A line with no stamp: the rest of a record, or something else that was written to the same console. */
export function readContinuation(line: string, context: LineContext): void {
  const { continuation } = context.reading;
  const relayed = continuation?.of === "plugin" && context.reading.dumps.length > 0;
  // A crash can cut into any record.
  if (!relayed && context.run && readCrashLine(undefined, line, context)) return;
  // What follows an empty line is Terraform's own output.
  if (continuation?.of === "invalid_graph" && line === "" && context.reading.graph?.length) endContinuation(context);
  else if (continuation?.of === "graph" || continuation?.of === "invalid_graph") holdDumpLine(line, context);
  else if (continuation?.of === "error") readErrorLine(line, continuation, context);
  else if (continuation?.of === "errors") readErrorItem(line, continuation, context);
  else if (continuation?.of === "fields") readFieldLine(continuation.record, line, context);
  else if (continuation?.of !== "plugin") return;
  else if (continuation.record && /^ {2}[\w.@-]{1,80}=$/.test(line)) readFieldLine(continuation.record, line, context);
  else (relayed ? readPluginContinuation : readDumpLine)(continuation.source, line, context);
}

/** The last record can have no more lines. */
export function endContinuation(context: LineContext): void {
  const { continuation } = context.reading;
  if (continuation === undefined) return;
  context.reading.continuation = undefined;
  if (continuation.of === "fields") endRecord(continuation.record, context);
  else if (continuation.of === "errors") emitListedError("", continuation, context);
  else if (continuation.of === "invalid_graph") emitCycle(continuation, context);
}

export function endEverything(context: LineContext): void {
  endContinuation(context);
  for (const { provider } of [...context.reading.dumps]) endDump(provider, context);
}
