// When a piece of open work is late, and why. The stall alert, `top` and the page all go by this.

import { keysOfAlike } from "@tfwalk/log/vocabulary";
import { type Expected, REFRESH, type UsualBasis } from "@tfwalk/model/expected";
import { LONGEST_PAUSE_MS, type OpenWork, type Replies, type WorkingVertex } from "../../walks/open-work.ts";
import type { InspectionTrigger } from "../ledger.ts";
import type { StallCause } from "../notice.ts";
import { soonestStallMs, stalledMsOfType, type Thresholds } from "../thresholds.ts";

const TIMES_USUAL = 2;
export const TIMES_WHILE_ANSWERED = 6;
/** A call that has been open for this long, or for half of `--stalled`, is not merely in flight. */
const IN_FLIGHT_MS = 30_000;

interface Usual {
  ms: number;
  basis: UsualBasis;
}

export interface Lateness {
  work: WorkingVertex;
  /** When it is late, if nothing changes. */
  lateUs: number;
  /** The time that it has then run out of. */
  thresholdMs: number;
  /** Where that comes from: `--stalled` for its type, its usual time, or the rules for no history. */
  by: "type" | "usual" | "default";
  usual?: Usual;
  cause: StallCause;
  replies?: Replies;
  /** It is late only because nothing at all has happened. */
  bySilence?: true;
}

interface Grounds {
  thresholds: Thresholds;
  expected?: Expected;
}

export function usualOf(expected: Expected | undefined, work: Partial<WorkingVertex>): Usual | undefined {
  const action = work.refreshes ? REFRESH : work.action;
  if (!expected || !work.address || !action) return undefined;
  for (const [basis, key] of keysOfAlike({ name: work.address, action })) {
    const ms = expected.usualMs[key];
    if (ms !== undefined) return { ms, basis };
  }
  return undefined;
}

function isRefusing({ refused, answeredUs = 0, askedUs }: Replies, stalledMs: number): boolean {
  if (!refused || (refused.count < 2 && askedUs !== undefined)) return false;
  return refused.lastUs > answeredUs || refused.lastUs - refused.sinceUs >= stalledMs * 1000;
}

/** How long answered work may go without a call. */
const pauseMsOf = ({ over }: Replies, stalledMs: number): number =>
  over ? stalledMs : Math.max(stalledMs, LONGEST_PAUSE_MS);

function causeAt(atUs: number, replies: Replies | undefined, stalledMs: number): StallCause {
  if (!replies || replies.over) return "silent";
  const { askedUs = atUs, answeredUs = 0 } = replies;
  if (isRefusing(replies, stalledMs)) return "refused";
  if (atUs - askedUs >= Math.min(IN_FLIGHT_MS, stalledMs / 2) * 1000) return "unanswered";
  return atUs - answeredUs < pauseMsOf(replies, stalledMs) * 1000 ? "polling" : "silent";
}

/** With no history: from when it has how long. Each answer starts the time anew, up to a limit for the whole. */
function timeGiven(sinceUs: number, replies: Replies | undefined, stalledMs: number): [fromUs: number, ms: number] {
  if (!replies) return [sinceUs, stalledMs];
  const troubleUs = isRefusing(replies, stalledMs) ? replies.refused?.sinceUs : replies.askedUs;
  const [fromUs = sinceUs, ms] =
    troubleUs === undefined || replies.over
      ? [replies.answeredUs, pauseMsOf(replies, stalledMs)]
      : [troubleUs, stalledMs];
  const longestMs = TIMES_WHILE_ANSWERED * stalledMs;
  return fromUs + ms * 1000 < sinceUs + longestMs * 1000 ? [Math.max(fromUs, sinceUs), ms] : [sinceUs, longestMs];
}

function judge({ thresholds, expected }: Grounds, view: OpenWork, work: WorkingVertex): Lateness {
  const { stalledMs } = thresholds;
  const { spanId, sinceUs } = work;
  const setMs = work.address === undefined ? undefined : stalledMsOfType(thresholds, work.resourceType);
  const usual = usualOf(expected, work);
  const told = view.repliesTo(work);
  // A provider that says only that it will try again may be failing to connect.
  const cannotConnect = told?.unseen && view.waitOf(spanId, sinceUs + stalledMs * 1000)?.on === "connecting";
  const replies = cannotConnect ? undefined : told;
  const knownMs = setMs ?? (usual && Math.max(stalledMs, TIMES_USUAL * usual.ms));
  const [fromUs, thresholdMs] = knownMs === undefined ? timeGiven(sinceUs, replies, stalledMs) : [sinceUs, knownMs];
  const lateUs = fromUs + thresholdMs * 1000;
  const by = setMs !== undefined ? "type" : usual ? "usual" : "default";
  const cause = causeAt(lateUs, replies, Math.min(stalledMs, thresholdMs));
  return { work, lateUs, thresholdMs, by, usual, cause, replies };
}

/** A save locks the whole state, so work that is in no call may only be waiting for it. */
function isInCall(view: OpenWork, { work, replies }: Lateness): boolean {
  return view.lastCallOf(work.spanId)?.open === true || (replies !== undefined && !replies.over);
}

/** Judges the open work that could be late by `untilUs`. What it leaves out is not. */
export function latenessOf(grounds: Grounds, view: OpenWork, untilUs: number, trigger: InspectionTrigger): Lateness[] {
  if (view.awaitingInput) return [];
  const { stalledMs } = grounds.thresholds;
  const soonestUs = soonestStallMs(grounds.thresholds) * 1000;
  // With nothing at work the run may simply be over: a log has no end line.
  const own = view.own?.unsure && trigger === "heartbeat" ? undefined : view.own;
  const isExplained = own !== undefined || view.working.some(({ seenUs }) => seenUs === undefined);

  return [...(own ? [own] : []), ...view.working].flatMap((work): Lateness[] => {
    if (work.sinceUs + soonestUs > untilUs) return [];
    const judged = judge(grounds, view, work);
    if (own && work !== own && !isInCall(view, judged)) return [];
    if (work.seenUs === undefined || work.seenUs >= judged.lateUs) return [judged];
    // It may be over, or queued. But if nothing else is at work and nothing happens, something is stuck.
    const lateUs = Math.max(judged.lateUs, view.lastProgressUs + Math.min(stalledMs, judged.thresholdMs) * 1000);
    return isExplained ? [] : [{ ...judged, lateUs, bySilence: true }];
  });
}
