// Applies a run's events, one at a time. Time comes only from them, so a replay gives the same spans.
import type { EventOf, LogEvent } from "@tfwalk/tflog";
import { parseName } from "@tfwalk/tflog/names";
import { noteFrame, notePanic, noteProviderExit } from "./crashes.ts";
import { addEdges } from "./graph.ts";
import { endHttp, noteHttp, notePoll, openHttp } from "./http.ts";
import { noteStateSaved } from "./no-end-line.ts";
import { spanIdOf } from "./open-span.ts";
import { endLooseInits, launch, launched, markInitCall, prepareLaunch, providerReady } from "./provider-init.ts";
import { emptyQueue } from "./queue.ts";
import { endRpc, failRpc, inferRpc, openRpc } from "./rpc.ts";
import { endRun } from "./run-end.ts";
import { settle } from "./settle.ts";
import type { Assembly, Finished, RunIdentity, Walk } from "./state.ts";
import { endVertex } from "./vertex-end.ts";
import { failEval, failVertex, skipVertex } from "./vertex-errors.ts";
import { beginVisit, endVisit, noteEval, noteWork } from "./vertex-events.ts";
import { expandVertex } from "./vertex-open.ts";
import { beginStep, beginWalk, endWalk } from "./walk.ts";

const DEFAULT_PARALLELISM = 10;

export function startAssembly(identity: RunIdentity): Assembly {
  return {
    ...identity,
    span: { id: spanIdOf(identity.runId, 0), type: "run", name: "", startUs: 0, endUs: 0, line: 1, attributes: {} },
    spanCount: 1,
    nowUs: 0,
    line: 1,
    coarse: false,
    ended: false,
    lastProgressUs: 0,
    parallelism: DEFAULT_PARALLELISM,
    detailedExitCode: false,
    level: "info",
    caveats: [],
    cutLines: 0,
    dropped: 0,
    interrupted: false,
    crashed: false,
    exceptions: [],
    takingFrames: false,
    walkNames: [],
    visits: 0,
    lostEnds: 0,
    bareWalks: 0,
    sawLaunch: false,
    step: undefined,
    walk: undefined,
    uses: new Map(),
    inits: [],
    rpcs: new Map(),
    setupRpcs: new Set(),
    endedRpcs: emptyQueue(),
    https: new Map(),
    openHttps: 0,
    failedHttps: emptyQueue(),
    retryable: new Map(),
    finished: [],
  };
}

/** The spans that have become final since the last call, children before their parents. */
export function takeFinished(run: Assembly): Finished[] {
  const { finished } = run;
  run.finished = [];
  return finished;
}

export function applyEvent(run: Assembly, event: LogEvent): void {
  if (run.ended) return;
  if (run.nowUs === 0) {
    Object.assign(run.span, { startUs: event.t, endUs: event.t, line: event.line });
    run.lastProgressUs = event.t;
  }
  if (event.t > run.nowUs) {
    run.nowUs = event.t;
    settle(run, event.t);
  }
  run.line = event.line;
  if (event.coarse) run.coarse = true;
  if (!applyToWalk(run, event) && !applyToProviders(run, event)) applyToRun(run, event);
  else if (run.walk && event.t > run.walk.lastEventUs) run.walk.lastEventUs = event.t;
}

/** A log that starts mid-walk, or has lost a walk's first line, does not say which walk it is. */
function currentWalk(run: Assembly, event: LogEvent): Walk {
  const applying =
    event.kind === "work"
      ? event.stage === "apply"
      : event.kind === "visit" && /NodeApplyableResourceInstance|NodeDestroy/.test(event.type ?? "");
  const walk = run.walk ?? beginWalk(run, "unknown", event.t, true);
  if (applying && walk.name === "unknown") {
    walk.name = "apply";
    walk.span.name = "walk apply";
    walk.span.attributes["terraform.walk"] = "apply";
  }
  return walk;
}

function applyToWalk(run: Assembly, event: LogEvent): boolean {
  const { walk } = run;
  switch (event.kind) {
    case "visit":
    case "tree":
      beginVisit(
        run,
        currentWalk(run, event),
        event.name,
        event.t,
        event.kind === "visit" ? (event.type ?? "") : undefined,
      );
      return true;
    case "visited":
    case "tree_end":
      if (walk) endVisit(run, walk, event);
      return true;
    case "work":
      if (walk || event.stage === "apply") noteWork(run, currentWalk(run, event), event);
      return true;
    case "expand":
      if (walk) expandVertex(run, walk, event.name, event.t);
      return true;
    case "skip":
      skipVertex(run, currentWalk(run, event), event.name, event.t);
      return true;
    case "error":
      failVertex(run, currentWalk(run, event), event);
      return true;
    case "eval_error":
      failEval(run, currentWalk(run, event), event);
      return true;
    case "eval":
      if (walk) noteEval(run, walk, event);
      return true;
    case "state_saved": {
      const saved = walk && noteStateSaved(run, walk, event.t);
      if (saved) endVertex(run, walk, saved, event.t);
      return true;
    }
    case "edges":
      if (walk && !addEdges(walk, event.rows) && !run.caveats.includes("graph_too_large"))
        run.caveats.push("graph_too_large");
      return true;
    default:
      return false;
  }
}

function beginRequest(run: Assembly, event: EventOf<"http">): void {
  const { rpc: id, rpcMethod: method, provider, resourceType } = event;
  const known = id === undefined ? undefined : run.rpcs.get(id);
  openHttp(
    run,
    event,
    known ?? (id && method ? inferRpc(run, { id, method, provider, resourceType }, event.t) : undefined),
  );
}

function applyToProviders(run: Assembly, event: LogEvent): boolean {
  switch (event.kind) {
    case "rpc":
      openRpc(run, event, event.t);
      return true;
    case "rpc_end": {
      const rpc = run.rpcs.get(event.id);
      if (rpc) endRpc(run, rpc, event.t);
      return true;
    }
    case "rpc_error":
      failRpc(run, event);
      return true;
    case "http":
      beginRequest(run, event);
      return true;
    case "http_end":
      endHttp(run, event);
      return true;
    case "http_note":
      noteHttp(run, event);
      return true;
    case "poll":
      notePoll(run, event);
      return true;
    case "launch_prepare":
      // Schemas are loaded straight after this walk, with no line between.
      if (run.walk?.name === "init") endWalk(run, false);
      prepareLaunch(run, event.t);
      return true;
    case "launch":
      run.sawLaunch = true;
      launch(run, event);
      return true;
    case "launched":
      launched(run, event);
      return true;
    case "provider_ready":
      providerReady(run, event);
      return true;
    case "core_call":
      markInitCall(run, event.call, event.t);
      return true;
    case "provider_exit":
      noteProviderExit(run, event);
      if (event.provider) endLooseInits(run, event.provider, event.t);
      if (run.walk) {
        run.walk.exitSinceLastVertex = true;
        if (event.provider && run.walk.liveProviders > 0) run.walk.liveProviders--;
      }
      return true;
    default:
      return false;
  }
}

/** At info level no line says that a walk has begun, only that one is about to. */
function announceWalk(run: Assembly, { walk, t }: EventOf<"phase">): void {
  if (run.level !== "info") {
    endWalk(run, false);
    beginStep(run, "graph_build", walk, t);
  } else if (run.walk?.name !== walk) {
    beginWalk(run, walk, t, true);
  }
}

function applyToRun(run: Assembly, event: LogEvent): void {
  switch (event.kind) {
    case "start":
      run.tool = event.tool;
      run.version = event.version;
      break;
    case "command":
      run.command = event.command;
      run.parallelism = event.parallelism || run.parallelism;
      run.detailedExitCode ||= event.detailedExitCode ?? false;
      break;
    case "level":
      run.level = event.level;
      break;
    case "caveat":
      if (!run.caveats.includes(event.caveat)) run.caveats.push(event.caveat);
      break;
    case "cut_line":
      run.cutLines++;
      break;
    case "workspace":
      run.workspace = event.name;
      break;
    case "uses": {
      const { provider } = parseName(event.provider);
      if (provider) run.uses.set(parseName(event.name).block, provider);
      break;
    }
    case "step":
      beginStep(run, event.step, event.subject, event.t);
      break;
    case "phase":
      announceWalk(run, event);
      break;
    case "walk":
      beginWalk(run, event.walk, event.t, false);
      break;
    case "interrupt":
      run.interrupted = true;
      break;
    case "panic":
      notePanic(run, event);
      break;
    case "frame":
      noteFrame(run, event);
      break;
    case "end":
      endRun(run, event);
      break;
  }
}
