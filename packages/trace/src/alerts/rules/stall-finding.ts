// What a stall alert says of late work: why that is unusual, and what the work is waiting for.

import { describeWait, formatDuration } from "@tfwalk/model";
import type { UsualBasis } from "@tfwalk/model/expected";
import type { OpenWork } from "../../walks/index.ts";
import type { AlertDetails, AlertFinding } from "../notice.ts";
import { type Lateness, TIMES_WHILE_ANSWERED } from "./lateness.ts";

const MAX_OTHERS = 5;
const ALSO = ". Late for the same reason: ";

const WHO_USUALLY: Record<UsualBasis, string> = {
  resource: "it usually takes",
  block: "others of its block usually take",
  project: "its type usually takes",
  all: "in other projects its type usually takes",
};

const lasted = (sinceUs: number | undefined, lateUs: number): string =>
  formatDuration((lateUs - (sinceUs ?? lateUs)) / 1000);

/** What the API has been doing, if the work calls one. */
function repliesText({ by, cause, replies, lateUs }: Lateness): string | undefined {
  const probably = replies?.inferred ? "probably " : "";
  // With no history, the doubt is about which work is stuck.
  const lead = by === "default" ? "" : probably;
  if (cause === "unanswered") return `${lead}no answer for ${lasted(replies?.askedUs, lateUs)}`;
  if (cause === "polling") return `its polls are ${probably}being answered`;
  if (cause !== "refused" || !replies?.refused) return undefined;
  const { count, as, sinceUs } = replies.refused;
  return `${lead}refused ${count > 1 ? `${count} times` : "once"} in ${lasted(sinceUs, lateUs)} (${as})`;
}

function whyUnusual(late: Lateness): (string | undefined)[] {
  const { by, usual, work, cause, thresholdMs, lateUs } = late;
  const [limit, replies] = [formatDuration(thresholdMs), repliesText(late)];
  if (by === "type") return [`not done after ${limit}, the limit set for ${work.resourceType}`, replies];
  if (usual) return [`not done after ${limit} though ${WHO_USUALLY[usual.basis]} ${formatDuration(usual.ms)}`, replies];
  const unknown = "no usual time is known";
  if (cause === "polling")
    return [`not done after ${limit} (${TIMES_WHILE_ANSWERED} times the limit, as ${replies})`, unknown];
  if (replies) return [replies];
  if (!work.address) return [`no progress for ${limit}`];
  // A script, or a provider that logs no calls, may be making progress that the log does not show.
  const { answeredUs, over } = late.replies ?? {};
  const stopped = answeredUs && !over ? `no API call logged for ${lasted(answeredUs, lateUs)}` : undefined;
  return [`not done after ${lasted(work.sinceUs, lateUs)}`, stopped, unknown];
}

/** `weigh`: whether to search the graph for what waits behind it. */
export function findingOf(view: OpenWork, late: Lateness, weigh = true): AlertFinding {
  const { work, lateUs, thresholdMs, usual, cause } = late;
  const { spanId, address, name } = work;
  const [call, wait] = [view.lastCallOf(spanId), view.waitOf(spanId, lateUs)];
  const blocked = weigh ? work.countBlocked() : undefined;
  const facts = [
    ...whyUnusual(late),
    wait && describeWait(wait),
    call && `last call ${call.inferred ? "probably " : ""}${call.name}${call.open ? " (still open)" : ""}`,
    blocked !== undefined &&
      (address !== undefined || blocked > 0) &&
      `${blocked} ${blocked === 1 ? "resource waits" : "resources wait"} behind it`,
  ];
  // Calls that run side by side are told apart only as they end, and it is by these that the work is late.
  const isGuess = late.by === "default" && late.replies?.inferred && (cause === "unanswered" || cause === "refused");
  const details = {
    vertex: address ?? name,
    ...(isGuess && { vertexInferred: true as const }),
    call: call?.inferred ? undefined : call?.name,
    ...(wait && { waitingFor: wait }),
    blocked,
    thresholdMs,
    ...(usual && { usualMs: usual.ms }),
    cause,
  };
  const summary = `Stuck on ${details.vertex}${isGuess ? ", or on another at work beside it" : ""}: ${facts.filter(Boolean).join(", ")}`;
  return { kind: "stalled", spanId, firedUs: lateUs, summary, details };
}

const nameOf = ({ vertex, vertexInferred, blocked }: AlertDetails): string =>
  `${vertexInferred ? "perhaps " : ""}${vertex}${blocked ? ` (${blocked} behind it)` : ""}`;

/** One finding for several, which names what blocks most. Of equals, that is the first. */
export function together(findings: AlertFinding[]): AlertFinding {
  const [culprit, ...rest] = findings.toSorted((a, b) => (b.details.blocked ?? 0) - (a.details.blocked ?? 0));
  const { summary, details, ...finding } = culprit as AlertFinding;
  if (rest.length === 0) return culprit as AlertFinding;
  const listed = rest.slice(0, MAX_OTHERS).map((each) => each.details);
  const others = listed.map(({ vertex = "", blocked = 0 }) => ({ vertex, blocked }));
  const named = listed.map(nameOf).join(", ");
  const unnamed = rest.length - others.length;
  return {
    ...finding,
    firedUs: Math.min(...findings.map(({ firedUs }) => firedUs)),
    summary: `${summary}${ALSO}${named}${unnamed > 0 ? ` and ${unnamed} more` : ""}`,
    details: { ...details, others, late: findings.length },
  };
}
