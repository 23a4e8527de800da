// How the API has been replying to a piece of work: the difference between waiting as designed and hanging.

import { type CallSummary, LONGEST_PAUSE_MS, type Replies } from "../open-work.ts";
import type { Assembly } from "../state.ts";
import type { Attempt, Attempts } from "./http-state.ts";

const MAX_PROVIDERS = 100;
/** A call that is younger than this is merely on its way. */
const ON_ITS_WAY_US = 1e6;
/** That a thing is not there yet, or no longer, is what a poll asks about. */
const IS_ABSENT = /NotFound|NoSuch|NotExist|NonExistent/i;

/** Of a provider's calls that the log gives to none of its users. */
export function sharedReplies({ providers: { attempts } }: Assembly, provider = ""): Replies {
  attempts.replies ??= new Map();
  const replies = attempts.replies.get(provider) ?? {};
  if (attempts.replies.size < MAX_PROVIDERS) attempts.replies.set(provider, replies);
  return replies;
}

export function noteAsked({ summary: { replies }, silentEnd, tentative, span }: Attempt, isFirst: boolean): void {
  if (!replies || tentative) return;
  replies.unseen = undefined;
  if (!silentEnd) replies.askedUs ??= span.startUs;
  // This client logs only the answers that it retries, so a new call shows that the last one had its answer.
  else if (!isFirst && !span.attributes["http.request.resend_count"])
    Object.assign(replies, { answeredUs: span.startUs, askedUs: undefined });
}

/** `isNew`: and not a later line about the same reply. */
export function noteReply({ summary: { replies }, span }: Attempt, isNew: boolean): void {
  const { name, endUs, attributes } = span;
  const { "http.response.status_code": status = 0, "error.type": code = "" } = attributes;
  if (!replies) return;
  if (isNew) replies.askedUs = undefined;
  const { refused } = replies;
  const lapsed = refused && endUs - refused.lastUs > LONGEST_PAUSE_MS * 1000;
  if (!attributes["terraform.throttled"] && (status < 400 || status === 404 || IS_ABSENT.test(code))) {
    replies.answeredUs = endUs;
    // A loop may be refused one thing again and again, and be answered another in between.
    if (lapsed || refused?.call === name) replies.refused = undefined;
    return;
  }
  const before = lapsed && refused.lastUs < (replies.answeredUs ?? 0) ? undefined : refused;
  replies.refused = {
    call: name,
    as: [status, code].filter(Boolean).join(" ") || "throttled",
    count: (before?.count ?? 0) + (isNew ? 1 : 0),
    sinceUs: before?.sinceUs ?? endUs,
    lastUs: endUs,
  };
}

/** Some providers log no calls, only that they will ask again. */
export function notePause(assembly: Assembly, provider: string, timeUs: number): void {
  const replies = sharedReplies(assembly, provider);
  if (replies.unseen || latestOf(replies) === 0) Object.assign(replies, { answeredUs: timeUs, unseen: true });
}

const latestOf = ({ answeredUs = 0, askedUs = 0, refused }: Replies): number =>
  Math.max(answeredUs, askedUs, refused?.lastUs ?? 0);

/** Whether the log shows a reply to the last call, or to the one before a call that has only just left. */
export function getsReplies(call: CallSummary | undefined, atUs: number): boolean {
  if (!call?.replies || call.replies.over) return false;
  const { askedUs, answeredUs = 0, refused } = call.replies;
  if (askedUs === undefined) return refused !== undefined || answeredUs > call.startUs;
  return (refused !== undefined || answeredUs > 0) && atUs - askedUs < ON_ITS_WAY_US;
}

/** The oldest call among `shared` that still has no answer, whatever answers the others have had since. */
function unansweredSince({ open }: Attempts, shared: Replies, fromUs: number): number | undefined {
  const startsUs = [...open.values()]
    .flat()
    .filter(({ summary, silentEnd, tentative }) => summary.replies === shared && !silentEnd && !tentative)
    // One that is inferred may have had its answer, which an older request for the same URL took.
    .filter(({ span, mayBeOver }) => span.startUs >= fromUs && !mayBeOver && !span.attributes["terraform.inferred"])
    .map(({ span }) => span.startUs);
  return startsUs.length > 0 ? Math.min(...startsUs, shared.askedUs ?? Number.POSITIVE_INFINITY) : shared.askedUs;
}

/** The work's own, unless its provider has since made calls that may be this work's. */
export function repliesTo(
  { providers }: Assembly,
  work: { provider?: string; startUs: number },
  told: Replies | undefined,
): Replies | undefined {
  const own = told && latestOf(told) > 0 ? told : undefined;
  const shared = work.provider === undefined ? undefined : providers.attempts.replies?.get(work.provider);
  if (!shared || latestOf(shared) < work.startUs) return own;
  if (own && (shared.unseen || own.askedUs !== undefined || latestOf(own) >= latestOf(shared))) return own;
  return { ...shared, askedUs: unansweredSince(providers.attempts, shared, work.startUs), inferred: true };
}
