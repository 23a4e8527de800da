// A provider process, from its launch until it is ready. Its lines name neither its alias nor its vertex.

import type { EventOf, ProviderCall } from "@tfwalk/log";
import { parseProvider, providerLabel } from "@tfwalk/log/names";
import { wasKilled } from "@tfwalk/log/vocabulary";
import type { ProviderPhase } from "@tfwalk/model";
import { noteProcessLaunched } from "../graph/processes.ts";
import type { Walk } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";
import { noteFailure } from "../run/facts.ts";
import { extendTo, markInferred, markUnfinished, openSpan, outerSpan, send } from "../run/open-span.ts";
import type { OpenSpan } from "../run/state.ts";
import type { Assembly } from "../state.ts";
import { proveWorking } from "../vertex/slots.ts";
import type { Vertex } from "../vertex/state.ts";
import type { Init } from "./state.ts";
import { BUILT_IN_PROVIDER } from "./uses.ts";

export const PHASES: ProviderPhase[] = ["launch", "schema", "validate", "configure"];

export const LONGEST_UNLOGGED_SCHEMA_US = 10e6;
/** Terraform's plugin client kills a process that has not answered by then. */
const START_TIMEOUT_US = 60e6;

const openInits = (assembly: Assembly): Init[] => assembly.providers.inits.filter((init) => init.endedUs === undefined);

/** A provider is launched for its schema between walks, and a walk has no end line to show that it is over. */
function isWalking(walk: Walk | undefined): walk is Walk {
  return walk !== undefined && (walk.vertices.open.size > 0 || !walk.vertices.hasEndLines || !walk.exitSinceLastVertex);
}

function openInit(assembly: Assembly, timeUs: number, hasLaunch: boolean): Init {
  const [oldest] = assembly.providers.inits;
  if (oldest && assembly.providers.inits.length >= LIMITS.openInits) sendInit(assembly, oldest);
  const { walk } = assembly;
  const inWalk = isWalking(walk);
  const span = openSpan(assembly, "provider_init", "init", inWalk ? walk.span : outerSpan(assembly), timeUs);
  const init: Init = {
    span,
    inWalk,
    hasLaunch,
    handshakeSeen: false,
    phases: {},
    matchedMethods: [],
    lastActivityUs: timeUs,
  };
  if (hasLaunch) phaseOf(assembly, init, "launch", timeUs);
  assembly.providers.inits.push(init);
  return init;
}

export function phaseOf(assembly: Assembly, init: Init, phase: ProviderPhase, startUs: number): OpenSpan {
  init.phases[phase] ??= openSpan(assembly, "provider_phase", phase, init.span, startUs, {
    "terraform.provider.phase": phase,
  });
  return init.phases[phase];
}

function bind(assembly: Assembly, init: Init, vertex: Vertex): void {
  if (init.vertex) init.vertex.inits = init.vertex.inits.filter((other) => other !== init);
  init.vertex = vertex;
  init.span.parent = vertex.span;
  vertex.inits.push(init);
  if (assembly.walk && vertex.endedUs === undefined)
    proveWorking(assembly, assembly.walk, vertex, init.span.startUs, false);
}

function providerVertices(assembly: Assembly, provider: string | undefined): Vertex[] {
  const all = [...(assembly.walk?.vertices.providers ?? [])];
  return all.filter((vertex) => !provider || vertex.provider?.type === provider);
}

const isNamedFirst = ({ walk }: Assembly, { vertex }: Init): boolean =>
  vertex !== undefined && walk?.vertices.namedFirst?.includes(vertex) === true;

/** Vertices get the lock on launching in about the order in which they were named. With `for_each` one has several turns. */
function bindToNamed(assembly: Assembly, init: Init, except?: Vertex): boolean {
  const named = assembly.walk?.vertices.namedFirst?.filter(
    (vertex) => vertex !== except && vertex.endedUs === undefined && vertex.provider?.type === init.provider,
  );
  const vertex = named?.find(({ inits }) => inits.length === 0) ?? named?.[0];
  if (!named || !vertex) return false;
  bind(assembly, init, vertex);
  init.guessed = named.length > 1 || undefined;
  return true;
}

/** Launches take a common lock, so one that was prepared and never named is a provisioner's. */
export function prepareLaunch(assembly: Assembly, timeUs: number): void {
  assembly.providers.inits = assembly.providers.inits.filter((init) => init.provider !== undefined);
  // Nothing has had to queue for a walk's first launch, so it follows its vertex's line at once.
  const named = assembly.walk?.processes.size === 0 ? assembly.walk.vertices.namedFirst : undefined;
  named?.unshift(...named.splice(-1));
  openInit(assembly, timeUs, true);
}

export function launch(assembly: Assembly, { provider, version, t }: EventOf<"launch">): void {
  const init =
    assembly.providers.inits.find((candidate) => candidate.provider === undefined) ?? openInit(assembly, t, true);
  init.provider = provider;
  init.lastActivityUs = t;
  if (version) init.span.attributes["terraform.provider.version"] = version;
  if (init.inWalk && assembly.walk) noteProcessLaunched(assembly.walk, provider);
  if (init.inWalk && bindToNamed(assembly, init)) return;
  const [only, other] = providerVertices(assembly, provider).filter((vertex) => vertex.inits.length === 0);
  // Up to 0.11 all aliases share one process, and no later line says whose turn this was.
  if (only && (!other || !only.hasVisitLine)) bind(assembly, init, only);
}

/** At info level no line of core's says whose launch it was, or when the provider was ready. */
export const isLaunchOnly = ({ providers }: Assembly, init: Init): boolean => init.hasLaunch && !providers.sawLaunch;

/** The plugin names itself when it listens. Core's line that it has connected names nobody, and may come first. */
export function launched(assembly: Assembly, { provider, t }: EventOf<"launched">): void {
  const unnamed = openInits(assembly).find((init) => init.provider === undefined && isLaunchOnly(assembly, init));
  if (unnamed) unnamed.provider = provider;
  const starting = openInits(assembly).filter(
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

export function providerReady(assembly: Assembly, { name, t }: EventOf<"provider_ready" | "provider_named">): void {
  const provider = parseProvider(name)?.type;
  const init = openInits(assembly).find(
    (candidate) => candidate.inWalk && candidate.provider === provider && candidate.readyUs === undefined,
  );
  if (!init) return;
  init.readyUs = t;
  init.launchedUs ??= t;
  init.lastActivityUs = t;
  const vertex = assembly.walk?.vertices.byName.get(name)?.[0];
  if (vertex && vertex !== init.vertex) bind(assembly, init, vertex);
}

export function providerNamed(assembly: Assembly, event: EventOf<"provider_named">): void {
  const { walk } = assembly;
  const vertex = walk?.vertices.byName.get(event.name)?.[0];
  if (!walk || !vertex?.provider || vertex.provider.type === BUILT_IN_PROVIDER) return;
  if (vertex.inits.some(({ readyUs }) => readyUs !== undefined)) return;
  const { namedFirst } = walk.vertices;
  if (!namedFirst && walk.processes.size > 0) providerReady(assembly, event);
  else walk.vertices.namedFirst = [...(namedFirst ?? []).filter(({ endedUs }) => endedUs === undefined), vertex];
}

/** OpenTofu 1.12 keeps the lock until a provider is configured, so the vertex that ends is the one that had it. */
function correctGuess(assembly: Assembly, vertex: Vertex): void {
  const isLaunched = ({ launchedUs }: Init): boolean => launchedUs !== undefined;
  const real = vertex.inits.some(isLaunched)
    ? undefined
    : openInits(assembly).find((init) => init.guessed && init.provider === vertex.provider?.type && isLaunched(init));
  // One that failed may have done so in its arguments, before its turn.
  if (real && (vertex.outcome === "ok" || real.phases.validate)) {
    const later = [...vertex.inits];
    bind(assembly, real, vertex);
    for (const init of later) bindToNamed(assembly, init, vertex);
  }
  for (const init of vertex.inits) init.guessed = undefined;
}

/** Core's call names nobody. It goes to the init that spoke last; the provider's own lines then correct that. */
export function markInitCall(assembly: Assembly, call: ProviderCall, timeUs: number, fromEvalTree = false): void {
  const candidates = openInits(assembly).filter((init) => init.launchedUs !== undefined || !init.hasLaunch);
  candidates.sort((a, b) => b.lastActivityUs - a.lastActivityUs);
  if (call === "cached_schema") {
    const init = candidates.find(({ phases }) => phases.schema);
    if (init && !init.matchedMethods.includes("schema")) init.phases.schema = undefined;
    return;
  }
  let init = candidates.find(
    ({ phases, vertex }) => !phases[call] && (!fromEvalTree || vertex?.hasVisitLine === false),
  );
  // OpenTofu 1.12 no longer says that the schema came from its cache. A provider's own lines tell of a real fetch.
  if (call === "schema" && init && isNamedFirst(assembly, init)) return;
  const relaunchless =
    fromEvalTree &&
    !init &&
    providerVertices(assembly, undefined).find((vertex) => !vertex.hasVisitLine && vertex.inits.length === 0);
  if (relaunchless) {
    init = openInit(assembly, timeUs, false);
    init.provider = relaunchless.provider?.type;
    markInferred(init.span);
    bind(assembly, init, relaunchless);
  }
  if (!init) return;
  phaseOf(assembly, init, call, timeUs);
  init.lastActivityUs = timeUs;
}

/** A launch that failed never said whose it was. It is the last provider vertex of its type to end. */
export function claimUnboundInits(assembly: Assembly, vertex: Vertex): void {
  const provider = vertex.provider?.type;
  if (vertex.outcome !== "unfinished" && assembly.walk?.vertices.namedFirst?.includes(vertex))
    correctGuess(assembly, vertex);
  if (vertex.inits.length > 0 || (vertex.outcome === "ok" && providerVertices(assembly, provider).length > 1)) return;
  const init = openInits(assembly).find(
    (candidate) => candidate.inWalk && !candidate.vertex && candidate.provider === provider,
  );
  if (init) bind(assembly, init, vertex);
}

/** As with TF_LOG_PROVIDER alone. Then nothing says which launches are outside any walk. */
export const hasOnlyProviderLines = ({ run, walk, step, providers }: Assembly): boolean =>
  providers.sawLaunch && run.version === undefined && !walk && !step && run.walkNames.length === 0;

/** For an init with no vertex: whether it has yet to launch or, outside any walk, to hand over its schema. */
export const isStarting = (assembly: Assembly, init: Init): boolean =>
  init.launchedUs === undefined ||
  (!init.inWalk && !init.phases.configure && !hasOnlyProviderLines(assembly) && !isLaunchOnly(assembly, init));

/** With no line of core's to say so: a provider is first launched to be asked for its schema, which is soon done. */
const wasForSchema = (assembly: Assembly, init: Init, exitUs: number): boolean =>
  !assembly.providers.exited.has(init.provider ?? "") &&
  !init.phases.configure &&
  (isLaunchOnly(assembly, init)
    ? !init.inWalk
    : hasOnlyProviderLines(assembly) && exitUs - (init.launchedUs ?? exitUs) < LONGEST_UNLOGGED_SCHEMA_US);

export function noteExited({ providers }: Assembly, provider: string): void {
  if (providers.exited.size < LIMITS.openInits) providers.exited.add(provider);
}

function failLaunch({ run }: Assembly, { span, provider }: Init, exitUs: number, exitError?: string): void {
  const timedOut = wasKilled(exitError) && Math.abs(exitUs - span.startUs - START_TIMEOUT_US) < START_TIMEOUT_US / 10;
  if (timedOut) span.attributes["error.type"] = "timeout";
  span.error = `the ${provider} provider ${timedOut ? "did not start in time" : "exited before it was ready"}`;
  noteFailure(run, span.error);
}

/** An init with no vertex ends with its own last activity, unless it was only for the schema and ends with its process. */
export function endLooseInits(assembly: Assembly, provider?: string, exitUs?: number, exitError?: string): void {
  for (const init of openInits(assembly)) {
    if (init.vertex || (provider !== undefined && init.provider !== provider)) continue;
    const untilExit = exitUs !== undefined && (isStarting(assembly, init) || wasForSchema(assembly, init, exitUs));
    init.endedUs = untilExit ? exitUs : init.lastActivityUs;
    if (untilExit && init.launchedUs !== undefined) phaseOf(assembly, init, "schema", init.launchedUs);
    if (exitUs === undefined) continue;
    if (init.launchedUs === undefined && !assembly.run.interrupted) failLaunch(assembly, init, exitUs, exitError);
    return;
  }
}

export function sendInit(assembly: Assembly, init: Init): void {
  if (init.span.sent) return;
  assembly.providers.inits = assembly.providers.inits.filter((other) => other !== init);
  if (init.provider === undefined) return;
  const { span, vertex } = init;
  const alias = vertex?.provider?.alias;
  const identity = { "terraform.provider": init.provider, ...(alias && { "terraform.provider.alias": alias }) };
  const endUs = Math.max(init.endedUs ?? assembly.clock.nowUs, span.endUs);
  const unfinished = init.endedUs === undefined || vertex?.outcome === "unfinished";

  const phases = PHASES.flatMap((name) => init.phases[name] ?? []).sort((a, b) => a.startUs - b.startUs);
  for (const [at, phase] of phases.entries()) {
    const nextUs = phases[at + 1]?.startUs ?? endUs;
    extendTo(phase, phase.name === "launch" ? Math.min(nextUs, init.readyUs ?? init.launchedUs ?? nextUs) : nextUs);
    Object.assign(phase.attributes, identity);
    const isOver = phase.name === "launch" && init.handshakeSeen && init.inWalk && !vertex;
    if (unfinished && at === phases.length - 1 && !isOver) markUnfinished(phase);
    send(assembly, phase);
  }
  span.name = `init ${providerLabel({ type: init.provider, alias })}`;
  span.error ??= vertex?.span.error;
  Object.assign(span.attributes, identity);
  if (unfinished) markUnfinished(span);
  if (init.inWalk && (!vertex || init.guessed)) markInferred(span);
  extendTo(span, endUs);
  send(assembly, span);
}
