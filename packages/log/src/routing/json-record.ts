// TF_LOG=json: the same messages as in text, one object a line.

import { readPrintedLine } from "../core/printed-lines.ts";
import { readBackendMessage } from "../core/state-lines.ts";
import { readLongLinePiece } from "../plugin/long-line.ts";
import { readWholeMessage } from "../plugin/plugin-lines.ts";
import { providerOfAddress, providerOfBinary } from "../plugin/provider-name.ts";
import type { PendingRecord } from "../plugin/state.ts";
import { beginRecord, endRecord, structuredOpenings, takeField } from "../plugin/structured.ts";
import { isReadAtTrace } from "../plugin/trace-openings.ts";
import type { LineContext } from "../runs/log-stream.ts";
import type { Head, Level } from "../text/head.ts";
import { splitLines } from "../text/lines.ts";
import { readStamp } from "../text/stamp.ts";
import { endContinuation, readContinuation, readCoreMessage } from "./messages.ts";

export type JsonRecord = Record<string, unknown> & { "@message": string };

const LEVELS: readonly unknown[] = ["trace", "debug", "info", "warn", "error"];

/** Fills `head`, if the object is a log record. */
export function readJsonHead(object: Record<string, unknown>, head: Head): object is JsonRecord {
  const { "@timestamp": timestamp, "@level": level, "@message": message } = object;
  if (typeof timestamp !== "string" || typeof message !== "string") return false;
  // A log store may write a space for the `T`.
  if (!readStamp(timestamp, 0, head.stamp) && !readStamp(timestamp.replace(" ", "T"), 0, head.stamp)) return false;
  head.level = LEVELS.includes(level) ? (level as Level) : "info";
  return true;
}

const scalar = (value: unknown): string =>
  typeof value === "string" || typeof value === "number" ? String(value) : "";

const fieldsOf = (record: JsonRecord): string =>
  Object.entries(record)
    .map(([name, value]) => `${name}=${/\s/.test(scalar(value)) ? JSON.stringify(value) : scalar(value)}`)
    .join(" ");

export const isCoreRecord = (record: JsonRecord): boolean => record["@module"] === undefined;

export function readJsonRecord(record: JsonRecord, context: LineContext): void {
  const logger = scalar(record["@module"]);
  const message = record["@message"];
  const structured = structuredOpenings.find(message, 0);
  const provider = providerOfBinary(logger, context.scrub);

  if (logger === "terraform.ui" || logger === "tofu.ui") readPrintedLine(message, context, true);
  if (logger.startsWith("backend-")) readBackendMessage(message, context, () => fieldsOf(record));
  if (structured?.opening === message) {
    readMembers(record, beginRecord(message, provider, context), context);
    return;
  }
  if (logger === "provider" || logger === "plugin") {
    const text = `${logger}: ${message}: path=${scalar(record.path ?? record.plugin)} error="${scalar(record.error)}"`;
    readCoreMessage(text, 0, text.length, true, context);
    return;
  }
  if (logger && context.level === "trace" && !isReadAtTrace(message, 0)) return;

  if (logger) {
    const source = provider ?? providerOfAddress(scalar(record.tf_provider_addr), context.scrub);
    if (!source || readLongLinePiece(source, message, context, readWholeMessage)) return;
    const pending = readWholeMessage(source, message, context, "timestamp" in record && !/(?:^|\.)sdk\./.test(logger));
    if (pending) readMembers(record, pending, context);
    return;
  }
  const [first = "", ...rest] = splitLines(message);
  readCoreMessage(first, 0, first.length, true, context);
  if (context.reading.continuation) for (const line of rest) readContinuation(line, context);
  endContinuation(context);
}

function readMembers(record: JsonRecord, pending: PendingRecord, context: LineContext): void {
  for (const [key, value] of Object.entries(record)) takeField(pending, key, scalar(value), context);
  endRecord(pending, context);
}
