// A walk has a start line and no end line. It is over when something that follows walks begins, or the log stops.
import type { StepKind } from "@tfwalk/tflog";
import { blockedBehind, criticalPath, outermostNode } from "./graph.ts";
import { endRequestsOf } from "./http.ts";
import { LIMITS } from "./limits.ts";
import { seemsActive } from "./no-end-line.ts";
import { extendTo, markInferred, markUnfinished, openSpan, send } from "./open-span.ts";
import { endLooseInits, isStarting, sendInit } from "./provider-init.ts";
import { emptyQueue } from "./queue.ts";
import { abandonRpc } from "./rpc.ts";
import { settle, settleCalls } from "./settle.ts";
import { isAtWork } from "./slots.ts";
import type { Assembly, Vertex, Walk } from "./state.ts";
import { endVertex, endWithoutLine } from "./vertex-end.ts";

const STEP_NAMES = new Map<string, string>([
  ["graph_build", "build graph"],
  ["state_lock", "state lock"],
  ["state_read", "read state"],
  ["approval", "wait for approval"],
  ["module_install", "install module"],
  ["provider_install", "install provider"],
]);

export function endStep(run: Assembly, timeUs: number, unfinished = false): void {
  if (!run.step) return;
  const { span } = run.step;
  run.step = undefined;
  if (unfinished) markUnfinished(span);
  extendTo(span, timeUs);
  run.lastProgressUs = Math.max(run.lastProgressUs, timeUs);
  send(run, span);
}

export function beginStep(
  run: Assembly,
  kind: StepKind | undefined,
  subject: string | undefined,
  timeUs: number,
): void {
  if (kind === "graph_build" && run.step?.kind === kind) return;
  endStep(run, timeUs);
  // Up to 0.11 a provider can ask its questions in the middle of a walk.
  if (run.walk && kind !== undefined && (run.walk.open.size === 0 || !run.walk.hasEndLines)) endWalk(run, false);
  const name = STEP_NAMES.get(kind ?? "");
  if (!kind || !name) return;
  if (kind === "approval" && run.walkNames.some((walk) => walk.startsWith("plan"))) run.askedApproval = true;
  run.lastProgressUs = Math.max(run.lastProgressUs, timeUs);
  run.step = {
    kind,
    span: openSpan(run, "step", subject ? `${name} ${subject}` : name, run.span, timeUs, { "terraform.step": kind }),
  };
}

export function beginWalk(run: Assembly, name: string, timeUs: number, inferred: boolean): Walk {
  endWalk(run, false);
  endStep(run, timeUs);
  endLooseInits(run);
  const span = openSpan(run, "walk", `walk ${name}`, run.span, timeUs, { "terraform.walk": name });
  if (inferred) markInferred(span);

  run.lastProgressUs = Math.max(run.lastProgressUs, timeUs);
  run.walk = {
    span,
    name,
    graph: new Map(),
    edges: 0,
    chain: { addresses: [], previous: [] },
    open: new Set(),
    byName: new Map(),
    byAddress: new Map(),
    expanders: new Map(),
    providers: new Set(),
    working: new Set(),
    queued: emptyQueue(),
    settling: emptyQueue(),
    visits: 0,
    hasEndLines: false,
    unclaimedErrors: [],
    lastEventUs: timeUs,
    liveProviders: 0,
    exitSinceLastVertex: false,
    lastCallByType: new Map(),
    saves: [],
    savesExplained: 0,
  };
  return run.walk;
}

/** Whether the walk had more to do when the log stopped. */
export function isMidWalk(run: Assembly, walk: Walk): boolean {
  // After an error a provider's close is skipped, so that it is still running shows nothing.
  if (!walk.hasEndLines && run.failure !== undefined) return [...walk.open].some((vertex) => vertex.lastCall?.open);
  if (!walk.hasEndLines && run.level !== "trace")
    return walk.liveProviders > 0 || (walk.visits > 0 && !walk.exitSinceLastVertex && run.sawLaunch);
  // The root starts when all else is over.
  const open = [...walk.open].filter((vertex) => vertex.name !== "root");
  if (open.length > 0)
    return !walk.exitSinceLastVertex || open.some((vertex) => vertex.kind === "resource" || vertex.typed);
  if (walk.exitSinceLastVertex && walk.visits > 0) return false;
  // Before 0.13 variables and the root may have no lines at all, but a provider's close always does.
  return [...walk.graph.values()].some(
    (node) => !node.started && node.name.endsWith("(close)") && node.name.includes("provider"),
  );
}

function leaveUnfinished(run: Assembly, walk: Walk): void {
  const working = [...walk.working].filter(isAtWork);
  const stillGoing = (vertex: Vertex): boolean => seemsActive(run, walk, vertex);
  for (const vertex of working.filter((candidate) => !stillGoing(candidate)))
    endWithoutLine(run, walk, vertex, run.nowUs);
  for (const vertex of working.filter(stillGoing).slice(0, LIMITS.blockersExplained)) {
    const blocked = blockedBy(walk, vertex);
    vertex.span.attributes["terraform.blocked.count"] = blocked.length;
    if (blocked.length > 0) vertex.span.attributes["terraform.blocked"] = blocked.slice(0, LIMITS.blockedNames);
  }

  const open = [...walk.open];
  for (const vertex of open) {
    if (vertex.outcome === "ok") vertex.outcome = "unfinished";
    if (vertex.step) markUnfinished(vertex.step);
    if (!isAtWork(vertex)) vertex.admittedUs = undefined;
  }
  // Nothing may be admitted now. Those at work end after those that waited, so that the critical path ends with one.
  walk.queued = emptyQueue();
  const rank = (vertex: Vertex): number => (vertex.expanded ? 2 : vertex.admittedUs === undefined ? 0 : 1);
  for (const vertex of open.reverse().sort((a, b) => rank(a) - rank(b))) endVertex(run, walk, vertex, run.nowUs);
}

export function blockedBy(walk: Walk, vertex: Vertex): string[] {
  const node = outermostNode(vertex);
  return node ? blockedBehind(walk, node) : [];
}

/** Sends the calls and inits that are still open or settling, because no more lines about them can come. */
export function endProviderWork(run: Assembly, timeUs: number): void {
  settleCalls(run, Number.POSITIVE_INFINITY);
  for (const rpc of [...run.rpcs.values()]) abandonRpc(run, rpc, timeUs);
  endRequestsOf(run, undefined, timeUs);
  const stillStarting = run.inits.filter((init) => run.ended && init.endedUs === undefined && isStarting(init));
  endLooseInits(run);
  for (const init of stillStarting) init.endedUs = undefined;
  for (const init of run.inits) if (!init.vertex) sendInit(run, init);
}

export function endWalk(run: Assembly, cutOff: boolean): void {
  const { walk } = run;
  if (!walk) return;
  const endUs = cutOff ? run.nowUs : walk.lastEventUs;
  if (cutOff) {
    markUnfinished(walk.span);
    // A call is matched to a vertex that is at work, so this comes before they all end at one moment.
    endProviderWork(run, endUs);
    leaveUnfinished(run, walk);
  } else {
    for (const vertex of [...walk.open]) endWithoutLine(run, walk, vertex, endUs);
    endProviderWork(run, endUs);
  }
  settle(run, Number.POSITIVE_INFINITY);
  if (cutOff || !walk.hasEndLines) extendTo(walk.span, endUs);
  const path = criticalPath(walk);
  // With no graph, nothing is known of what waited on what.
  const known = walk.edges > 0 || walk.chain.addresses.length === 1;
  if (known && path.length > 0) walk.span.attributes["terraform.critical_path"] = path;
  run.walk = undefined;
  // At trace level these always have some vertex, if only a provider's.
  const bare = !walk.hasEndLines && (walk.name === "validate" || walk.name === "apply");
  if (bare && !cutOff) run.bareWalks++;
  if (!run.walkNames.includes(walk.name)) run.walkNames.push(walk.name);
  send(run, walk.span);
}
