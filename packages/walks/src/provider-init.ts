// A provider process, from its launch until it is ready. Its lines name neither its alias nor its vertex.

import type { ProviderPhase } from "@tfwalk/model";
import type { EventOf, ProviderCall } from "@tfwalk/tflog";
import { parseProvider, providerLabel } from "@tfwalk/tflog/names";
import { LIMITS } from "./limits.ts";
import { extendTo, markInferred, markUnfinished, openSpan, send } from "./open-span.ts";
import { proveWorking } from "./slots.ts";
import type { Assembly, Init, OpenSpan, Vertex, Walk } from "./state.ts";

export const PHASES: ProviderPhase[] = ["launch", "schema", "validate", "configure"];

const openInits = (run: Assembly): Init[] => run.inits.filter((init) => init.endedUs === undefined);

/** A provider is launched for its schema between walks, and a walk has no end line to show that it is over. */
function isWalking(walk: Walk | undefined): walk is Walk {
  return walk !== undefined && (walk.open.size > 0 || !walk.hasEndLines || !walk.exitSinceLastVertex);
}

function openInit(run: Assembly, timeUs: number, hasLaunch: boolean): Init {
  const [oldest] = run.inits;
  if (oldest && run.inits.length >= LIMITS.openInits) sendInit(run, oldest);
  const { walk } = run;
  const inWalk = isWalking(walk);
  const span = openSpan(run, "provider_init", "init", inWalk ? walk.span : run.span, timeUs);
  const init: Init = {
    span,
    inWalk,
    hasLaunch,
    handshakeSeen: false,
    phases: {},
    matchedMethods: [],
    lastActivityUs: timeUs,
  };
  if (hasLaunch) phaseOf(run, init, "launch", timeUs);
  run.inits.push(init);
  return init;
}

export function phaseOf(run: Assembly, init: Init, phase: ProviderPhase, startUs: number): OpenSpan {
  init.phases[phase] ??= openSpan(run, "provider_phase", phase, init.span, startUs, {
    "terraform.provider.phase": phase,
  });
  return init.phases[phase];
}

function bind(run: Assembly, init: Init, vertex: Vertex): void {
  if (init.vertex) init.vertex.inits = init.vertex.inits.filter((other) => other !== init);
  init.vertex = vertex;
  init.span.parent = vertex.span;
  vertex.inits.push(init);
  if (run.walk && vertex.endedUs === undefined) proveWorking(run, run.walk, vertex, init.span.startUs, false);
}

function providerVertices(run: Assembly, provider: string | undefined): Vertex[] {
  const all = [...(run.walk?.providers ?? [])];
  return all.filter((vertex) => !provider || vertex.provider?.type === provider);
}

/** Launches take a common lock, so one that was prepared and never named is a provisioner's. */
export function prepareLaunch(run: Assembly, timeUs: number): void {
  run.inits = run.inits.filter((init) => init.provider !== undefined);
  openInit(run, timeUs, true);
}

export function launch(run: Assembly, { provider, version, t }: EventOf<"launch">): void {
  const init = run.inits.find((candidate) => candidate.provider === undefined) ?? openInit(run, t, true);
  init.provider = provider;
  init.lastActivityUs = t;
  if (version) init.span.attributes["terraform.provider.version"] = version;
  if (init.inWalk && run.walk) run.walk.liveProviders++;
  const [only, other] = providerVertices(run, provider).filter((vertex) => vertex.inits.length === 0);
  // Up to 0.11 all aliases share one process, and no later line says whose turn this was.
  if (only && (!other || !only.typed)) bind(run, init, only);
}

/** The plugin names itself when it listens. Core's line that it has connected names nobody, and may come first. */
export function launched(run: Assembly, { provider, t }: EventOf<"launched">): void {
  const starting = openInits(run).filter(
    (init) => init.provider !== undefined && init.hasLaunch && init.readyUs === undefined,
  );
  const init = provider
    ? starting.findLast((candidate) => candidate.provider === provider)
    : (starting.find((candidate) => candidate.launchedUs !== undefined && !candidate.handshakeSeen) ??
      starting.findLast((candidate) => candidate.launchedUs === undefined));
  if (!init) return;
  init.launchedUs = t;
  init.lastActivityUs = t;
  init.handshakeSeen ||= !provider;
}

export function providerReady(run: Assembly, { name, t }: EventOf<"provider_ready">): void {
  const provider = parseProvider(name)?.type;
  const init = openInits(run).find(
    (candidate) => candidate.inWalk && candidate.provider === provider && candidate.readyUs === undefined,
  );
  if (!init) return;
  init.readyUs = t;
  init.launchedUs ??= t;
  init.lastActivityUs = t;
  const vertex = run.walk?.byName.get(name)?.[0];
  if (vertex && vertex !== init.vertex) bind(run, init, vertex);
}

/** Core's call names nobody. It goes to the init that spoke last; the provider's own lines then correct that. */
export function markInitCall(run: Assembly, call: ProviderCall, timeUs: number, fromEvalTree = false): void {
  const candidates = openInits(run).filter((init) => init.launchedUs !== undefined || !init.hasLaunch);
  candidates.sort((a, b) => b.lastActivityUs - a.lastActivityUs);
  if (call === "cached_schema") {
    const init = candidates.find(({ phases }) => phases.schema);
    if (init && !init.matchedMethods.includes("schema")) init.phases.schema = undefined;
    return;
  }
  let init = candidates.find(({ phases, vertex }) => !phases[call] && (!fromEvalTree || vertex?.typed === false));
  const relaunchless =
    fromEvalTree &&
    !init &&
    providerVertices(run, undefined).find((vertex) => !vertex.typed && vertex.inits.length === 0);
  if (relaunchless) {
    init = openInit(run, timeUs, false);
    init.provider = relaunchless.provider?.type;
    markInferred(init.span);
    bind(run, init, relaunchless);
  }
  if (!init) return;
  phaseOf(run, init, call, timeUs);
  init.lastActivityUs = timeUs;
}

/** A launch that failed never said whose it was. It is the last provider vertex of its type to end. */
export function claimUnboundInits(run: Assembly, vertex: Vertex): void {
  const provider = vertex.provider?.type;
  if (vertex.inits.length > 0 || (vertex.outcome === "ok" && providerVertices(run, provider).length > 1)) return;
  const init = openInits(run).find(
    (candidate) => candidate.inWalk && !candidate.vertex && candidate.provider === provider,
  );
  if (init) bind(run, init, vertex);
}

/** For an init with no vertex: whether it has yet to launch or, outside any walk, to hand over its schema. */
export const isStarting = (init: Init): boolean =>
  init.launchedUs === undefined || (!init.inWalk && !init.phases.configure);

/** An init with no vertex ends with its own last activity, unless it was only for the schema and ends with its process. */
export function endLooseInits(run: Assembly, provider?: string, exitUs?: number): void {
  for (const init of openInits(run)) {
    if (init.vertex || (provider !== undefined && init.provider !== provider)) continue;
    const untilExit = exitUs !== undefined && isStarting(init);
    init.endedUs = untilExit ? exitUs : init.lastActivityUs;
    if (untilExit && init.launchedUs !== undefined) phaseOf(run, init, "schema", init.launchedUs);
    if (exitUs === undefined) continue;
    if (init.launchedUs === undefined && !run.interrupted) {
      init.span.error = "the provider exited before it was ready";
      run.failure ||= init.span.error;
    }
    return;
  }
}

export function sendInit(run: Assembly, init: Init): void {
  if (init.span.sent) return;
  run.inits = run.inits.filter((other) => other !== init);
  if (init.provider === undefined) return;
  const { span, vertex } = init;
  const alias = vertex?.provider?.alias;
  const identity = { "terraform.provider": init.provider, ...(alias && { "terraform.provider.alias": alias }) };
  const endUs = Math.max(init.endedUs ?? run.nowUs, span.endUs);
  const unfinished = init.endedUs === undefined || vertex?.outcome === "unfinished";

  const phases = PHASES.flatMap((name) => init.phases[name] ?? []).sort((a, b) => a.startUs - b.startUs);
  for (const [at, phase] of phases.entries()) {
    const nextUs = phases[at + 1]?.startUs ?? endUs;
    extendTo(phase, phase.name === "launch" ? Math.min(nextUs, init.readyUs ?? init.launchedUs ?? nextUs) : nextUs);
    Object.assign(phase.attributes, identity);
    if (unfinished && at === phases.length - 1) markUnfinished(phase);
    send(run, phase);
  }
  span.name = `init ${providerLabel({ type: init.provider, alias })}`;
  span.error ??= vertex?.span.error;
  Object.assign(span.attributes, identity);
  if (unfinished) markUnfinished(span);
  if (init.inWalk && !vertex) markInferred(span);
  extendTo(span, endUs);
  send(run, span);
}
