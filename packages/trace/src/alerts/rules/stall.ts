// One alert for all the work that is late for one reason, until none is.

import { formatDuration, type Span } from "@tfwalk/model";
import type { OpenWork } from "../../walks/index.ts";
import { endingOf, fire, type InspectionTrigger, type Ledger, mark, noticeOutcome, resolve } from "../ledger.ts";
import type { AlertFinding, Notice } from "../notice.ts";
import { type Lateness, latenessOf } from "./lateness.ts";
import { findingOf, together } from "./stall-finding.ts";

export interface LateWork {
  finding: AlertFinding;
  block?: string;
  /** Since when it has no longer been late, as its calls are answered again. */
  recoveredUs?: number;
}

/** How late work came to be so no longer. */
export interface StallEnding {
  summary: string;
  atUs: number;
  outcome?: Notice["outcome"];
}

export interface Stall {
  /** Of its alert. */
  key: string;
  /** By span id. */
  late: Map<string, LateWork>;
  /** Of the work that has left `late`: how much, how much of that failed, and the ending that matters most. */
  ended: number;
  failed: number;
  ending?: StallEnding;
  /** The latest to end. The next of its block, which had to wait for a slot, may be late in turn. */
  last?: { block?: string; endUs: number };
}

export interface Stalls {
  /** By reason. */
  open?: Map<string, Stall>;
  /** What goes on the spans of late work. Heartbeats have no say in these. */
  marks?: AlertFinding[];
}

/** Work that began together is late together, though an inspection may fall between. */
const TOGETHER_US = 1e6;
/** Of the work that becomes late at once, the graph is searched for what waits behind this much, the oldest. */
const MAX_WEIGHED = 100;
/** Work has recovered once it has not been late for this long, or for `--stalled`. */
const RECOVERY_MS = 60_000;

/** Polls go on for as long as a type takes. Any other trouble is likely to be the provider's, or its API's. */
function reasonOf({ work, cause }: Lateness, view: OpenWork): string {
  if (work === view.own) return work.spanId;
  return `${cause} ${cause === "polling" ? work.resourceType : (work.provider ?? "")}`;
}

const stallsIn = ({ open }: Stalls): Stall[] => [...(open?.values() ?? [])];
const stallOf = (state: Stalls, spanId: string): Stall | undefined =>
  stallsIn(state).find(({ late }) => late.has(spanId));

/** The alerts that another build fired. Each lasts until the work that it names ends. */
function inheritedFor(ledger: Ledger, state: Stalls, name: unknown): string[] {
  const isKnown = (key: string): boolean => stallsIn(state).some((stall) => stall.key === key);
  return [...ledger.alerts].flatMap(([key, { kind, status, details }]) =>
    kind === "stalled" && status === "firing" && details.vertex === name && !isKnown(key) ? key : [],
  );
}

function begin(ledger: Ledger, state: Stalls, late: Map<string, LateWork>): Stall {
  const finding = together([...late.values()].map((each) => each.finding));
  const first = `stalled:${finding.spanId}`;
  const [key = ledger.alerts.has(first) ? `${first}:${finding.firedUs}` : first] = inheritedFor(
    ledger,
    state,
    finding.details.vertex,
  );
  fire(ledger, key, finding);
  return { key, late, ended: 0, failed: 0 };
}

function leave(stall: Stall, spanId: string, ending: StallEnding): void {
  stall.late.delete(spanId);
  stall.ended++;
  if (ending.outcome === "failed") stall.failed++;
  const weightOf = (each?: StallEnding): number => ["unfinished", "failed"].indexOf(each?.outcome ?? "");
  const kept = weightOf(ending) >= weightOf(stall.ending) ? ending : (stall.ending as StallEnding);
  stall.ending = { ...kept, atUs: ending.atUs };
}

function close(ledger: Ledger, state: Stalls, reason: string, { key, ending, ended, failed }: Stall): void {
  state.open?.delete(reason);
  const all = ended > 1 ? `. Of the ${ended} that were late, ${failed || "none"} failed` : "";
  if (ending) resolve(ledger, key, ending.atUs, ending.summary + all, ending.outcome);
}

/** Takes out what history, or an answer at last, shows not to be late. */
function reconsider(ledger: Ledger, stall: Stall, view: OpenWork, judged: Lateness, nowUs: number): void {
  const { work, usual, lateUs, bySilence } = judged;
  const known = stall.late.get(work.spanId) as LateWork;
  const hasLearnt = usual?.ms !== known.finding.details.usualMs;
  if (lateUs <= nowUs + TOGETHER_US || bySilence || work === view.own) {
    known.recoveredUs = undefined;
    if (hasLearnt) known.finding = findingOf(view, judged);
    return;
  }
  known.recoveredUs ??= nowUs;
  if (!usual && nowUs - known.recoveredUs < Math.min(RECOVERY_MS, ledger.thresholds.stalledMs) * 1000) return;
  const news = usual ? `is not late after all, since ${formatDuration(usual.ms)} is usual` : "is making progress again";
  leave(stall, work.spanId, { summary: `${known.finding.details.vertex} ${news}`, atUs: nowUs });
}

type Find = (late: Lateness) => AlertFinding;

/** For one inspection. A span's mark and a notice share their search of the graph. */
function finderIn(view: OpenWork): Find {
  const found = new Map<Lateness, AlertFinding>();
  return (late) => {
    const finding = found.get(late) ?? findingOf(view, late, found.size < MAX_WEIGHED);
    found.set(late, finding);
    return finding;
  };
}

function markLate(state: Stalls, all: Lateness[], nowUs: number, find: Find): void {
  const marks = new Map(state.marks?.map((finding) => [finding.spanId, finding]));
  for (const late of all) {
    const { spanId } = late.work;
    if (late.lateUs <= nowUs && !marks.has(spanId)) marks.set(spanId, find(late));
    else if (late.lateUs > nowUs && late.usual) marks.delete(spanId);
  }
  state.marks = marks.size > 0 ? [...marks.values()] : undefined;
}

function tellLate(ledger: Ledger, state: Stalls, view: OpenWork, fresh: Lateness[], nowUs: number, find: Find): void {
  const lateWork = (late: Lateness): [string, LateWork] => [
    late.work.spanId,
    { finding: find(late), block: late.work.block },
  ];
  for (const reason of new Set(fresh.flatMap((late) => (late.lateUs <= nowUs ? reasonOf(late, view) : [])))) {
    const alike = fresh.filter((late) => reasonOf(late, view) === reason);
    const stall = state.open?.get(reason);
    const untilUs = Math.max(nowUs, Math.min(...alike.map(({ lateUs }) => lateUs)) + TOGETHER_US);
    const late = alike.filter(({ lateUs }) => lateUs <= untilUs).map(lateWork);
    state.open ??= new Map();
    if (stall) for (const [spanId, each] of late) stall.late.set(spanId, each);
    else state.open.set(reason, begin(ledger, state, new Map(late)));
  }
}

export function inspectStall(
  ledger: Ledger,
  state: Stalls,
  view: OpenWork,
  nowUs: number,
  trigger: InspectionTrigger,
): void {
  const all = latenessOf(ledger, view, nowUs + TOGETHER_US, trigger);
  if (all.length === 0 && !state.open?.size) return;
  const find = finderIn(view);
  if (trigger === "event") markLate(state, all, nowUs, find);
  const fresh: Lateness[] = [];
  for (const judged of all) {
    const stall = stallOf(state, judged.work.spanId);
    if (stall) reconsider(ledger, stall, view, judged, nowUs);
    else fresh.push(judged);
  }
  tellLate(ledger, state, view, fresh, nowUs, find);
  for (const [reason, stall] of state.open ?? []) {
    const { block, endUs = 0 } = stall.last ?? {};
    const mayGoOn = block && view.working.some((next) => next.block === block && next.startUs < endUs + TOGETHER_US);
    if (stall.late.size === 0 && !mayGoOn) close(ledger, state, reason, stall);
  }
}

export function finishStall(ledger: Ledger, state: Stalls, span: Span): void {
  if (ledger.alerts.size === 0) return;
  const { spanId, name, attributes, startUs, endUs } = span;
  if (span.type === "run") for (const [reason, stall] of state.open ?? []) close(ledger, state, reason, stall);
  if (span.type !== "vertex" && span.type !== "step" && !stallOf(state, spanId)) return;
  const own = state.marks?.find((finding) => finding.spanId === spanId);
  if (own) {
    mark(span, own);
    state.marks = state.marks?.filter((other) => other !== own);
  }
  const summary = `${name} ${endingOf(span, "finished")} after ${formatDuration((endUs - startUs) / 1000)}`;
  const outcome = noticeOutcome(span);
  for (const key of inheritedFor(ledger, state, attributes["terraform.address"] ?? name))
    resolve(ledger, key, endUs, summary, outcome);
  for (const [reason, stall] of state.open ?? []) {
    const { block } = stall.late.get(spanId) ?? {};
    if (!stall.late.has(spanId)) continue;
    leave(stall, spanId, { summary, outcome, atUs: endUs });
    // Only an instance can have others of its block behind it.
    stall.last = { block: block === attributes["terraform.address"] ? undefined : block, endUs };
    if (stall.late.size === 0 && !stall.last.block) close(ledger, state, reason, stall);
  }
}

/** For each stall, the findings of its work that is open and late at this moment. */
export function lateNow(ledger: Ledger, state: Stalls, view: OpenWork, nowUs: number): AlertFinding[][] {
  if (ledger.alerts.size === 0) return [];
  const open = view.own ? [view.own, ...view.working] : view.working;
  const ids = new Set(open.map(({ spanId }) => spanId));
  const inherited = open.flatMap(({ spanId, address, name }) =>
    inheritedFor(ledger, state, address ?? name).map((key) => [{ ...(ledger.alerts.get(key) as Notice), spanId }]),
  );
  return stallsIn(state)
    .map(({ late }) => [...late.values()].flatMap(({ finding, recoveredUs }) => (recoveredUs ? [] : finding)))
    .map((findings) => findings.filter(({ spanId, firedUs }) => firedUs <= nowUs && ids.has(spanId)))
    .filter((findings) => findings.length > 0)
    .concat(inherited);
}
