import { describeWait, formatDuration, type Span } from "@tfwalk/model";
import type { OpenWork, WorkingVertex } from "../../walks/index.ts";
import { endingOf, fire, type InspectionTrigger, type Ledger, mark, resolve } from "../ledger.ts";
import type { AlertFinding } from "../notice.ts";

export interface Stalls {
  /** The stall that goes on a span, and those of later culprits. Heartbeats have no say in them. */
  marked?: AlertFinding;
  markedLater?: AlertFinding[];
  /** When the latest stall began to be one. Until there is progress, what blocks most stays the same. */
  toldUs?: number;
  markedUs?: number;
}

/** Of the work that is open, the graph is searched for what waits behind this much, the oldest. */
const MAX_WEIGHED = 100;
const MAX_OTHERS = 5;
const ALSO = ". Also at work: ";

/** A summary without the other work, which may have ended since the alert fired. */
export const withoutOthers = ({ summary, details }: Pick<AlertFinding, "summary" | "details">): string =>
  details.others ? summary.slice(0, summary.indexOf(ALSO)) : summary;

const keyOf = (spanId: string): string => `stalled:${spanId}`;
const nameOf = (vertex: WorkingVertex): string => vertex.address ?? vertex.name;

/** Names what blocks most. Of equals, that is the oldest. */
function describe(work: OpenWork, working: WorkingVertex[], firedUs: number, thresholdMs: number): AlertFinding {
  const [culprit, ...rest] = working
    .slice(0, MAX_WEIGHED)
    .map((vertex) => ({ vertex, blocked: vertex.countBlocked() }))
    .sort((a, b) => b.blocked - a.blocked);
  const { vertex, blocked } = culprit as NonNullable<typeof culprit>;
  const { spanId } = vertex;
  const call = work.lastCallOf(spanId);
  const wait = work.waitOf(spanId, firedUs);
  const others = rest.slice(0, MAX_OTHERS).map((other) => ({ ...other, vertex: nameOf(other.vertex) }));
  const facts = [
    `no progress for ${formatDuration(thresholdMs)}`,
    wait && describeWait(wait),
    call && `last call ${call.inferred ? "probably " : ""}${call.name}${call.open ? " (still open)" : ""}`,
    (vertex.address !== undefined || blocked > 0) &&
      `${blocked} ${blocked === 1 ? "resource waits" : "resources wait"} behind it`,
  ];
  const unnamed = working.length - 1 - others.length;
  const named = others.map((other) => `${other.vertex} (${other.blocked} behind it)`).join(", ");
  const also = named && `${ALSO}${named}${unnamed > 0 ? ` and ${unnamed} more` : ""}`;
  const summary = `Stuck on ${nameOf(vertex)}: ${facts.filter(Boolean).join(", ")}${also}`;
  const details = {
    vertex: nameOf(vertex),
    call: call?.inferred ? undefined : call?.name,
    ...(wait && { waitingFor: wait }),
    blocked,
    thresholdMs,
  };
  return { kind: "stalled", spanId, firedUs, summary, details: named ? { ...details, others } : details };
}

const marksOf = ({ marked, markedLater = [] }: Stalls): AlertFinding[] => (marked ? [marked, ...markedLater] : []);

function setMarks(state: Stalls, [first, ...later]: AlertFinding[]): void {
  state.marked = first;
  state.markedLater = later.length > 0 ? later : undefined;
}

export function inspectStall(
  ledger: Ledger,
  state: Stalls,
  work: OpenWork,
  nowUs: number,
  cause: InspectionTrigger,
): void {
  // With nothing at work the run may simply be over: a log has no end line.
  const own = work.own?.unsure && cause === "heartbeat" ? undefined : work.own;
  const working = own ? [own] : work.working;
  const [oldest] = working;
  if (!oldest || work.awaitingInput) return;
  const { stalledMs } = ledger.thresholds;
  const firedUs = Math.max(work.lastProgressUs, oldest.startUs) + stalledMs * 1000;
  const toTell = state.toldUs !== firedUs;
  const toMark = cause === "event" && state.markedUs !== firedUs;
  if (nowUs < firedUs || !(toTell || toMark)) return;

  const finding = describe(work, working, firedUs, stalledMs);
  if (toMark) {
    state.markedUs = firedUs;
    const marks = marksOf(state);
    if (!marks.some(({ spanId }) => spanId === finding.spanId)) setMarks(state, [...marks, finding]);
  }
  if (!toTell) return;
  state.toldUs = firedUs;
  // An earlier culprit that is still at work keeps its alert: a resolution would read as good news.
  fire(ledger, keyOf(finding.spanId), finding);
}

export function finishStall(ledger: Ledger, state: Stalls, span: Span): void {
  if (ledger.alerts.size === 0) return;
  const marks = marksOf(state);
  const own = marks.find(({ spanId }) => spanId === span.spanId);
  if (own) {
    mark(span, own);
    setMarks(
      state,
      marks.filter((other) => other !== own),
    );
  }
  if (!ledger.alerts.has(keyOf(span.spanId))) return;
  const summary = `${span.name} ${endingOf(span, "finished")} after ${formatDuration((span.endUs - span.startUs) / 1000)}`;
  resolve(ledger, keyOf(span.spanId), span.endUs, summary);
}
