import type { Quote } from "../events/quote-events.ts";

/** Neither `structuredClone` nor JSON copies a symbol's property, so a raw line cannot reach a snapshot. */
export const RAW = Symbol("raw line");

/** A speaker's latest line. Nearly all are replaced unread. */
export interface LastLine
  extends Pick<Quote, "speaker" | "provider" | "resourceType" | "severe" | "saidUs" | "saidLine"> {
  [RAW]?: string;
  /** Once it has been scrubbed, if it has anything to quote. */
  message?: string;
  quietBeforeUs: number;
  /** A request came with it. An SDK says the same before each, which tells nothing. */
  leadsCall?: true;
  /** When the speaker first, and last, did anything else. */
  stirredUs?: number;
  activeUs: number;
}

/** Some calls of a provider are waiting for one of its locks. */
export interface LockQueue extends Pick<Quote, "provider" | "saidUs" | "saidLine"> {
  /** A hash, since the key names something of the user's. */
  key: string;
  waiting: number;
  /** How many have had the lock after a wait, and how long after `saidUs` the last of them got it. */
  served: number;
  lastedUs: number;
}

export interface Quotes {
  last: LastLine[];
  silences: Quote[];
  repeats: Quote[];
  /** When a dump last had a row, if it may have more. */
  rowUs?: number;
  locks?: LockQueue[];
  /** The provider whose only process has yet to be put to work, and the first thing that it has printed. */
  launching?: string;
  complaint?: Quote;
}

export function quotesOf(run: { quotes?: Quotes }): Quotes {
  run.quotes ??= { last: [], silences: [], repeats: [] };
  return run.quotes;
}

/** For a run whose time zone has just become known. */
export function shiftQuotes(quotes: Quotes | undefined, us: number): void {
  if (!quotes) return;
  if (quotes.rowUs !== undefined) quotes.rowUs += us;
  for (const each of [...quotes.last, ...quotes.silences, ...quotes.repeats, ...(quotes.locks ?? [])])
    each.saidUs += us;
  if (quotes.complaint) quotes.complaint.saidUs += us;
  for (const last of quotes.last) {
    last.activeUs += us;
    if (last.stirredUs !== undefined) last.stirredUs += us;
  }
}
