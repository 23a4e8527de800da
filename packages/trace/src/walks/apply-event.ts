// Applies a run's events, one at a time. Time comes only from them, so a replay gives the same spans.

import { isObservation, type LogEvent } from "@tfwalk/log";
import { parseName } from "@tfwalk/log/names";
import { ignoreLaterKind, type Observation } from "@tfwalk/model";
import { applyToBackend } from "./backend/events.ts";
import { applyToWalk } from "./graph/events.ts";
import { notePlanned } from "./graph/planned.ts";
import { announceWalk, beginWalk, keepWalkGoing } from "./graph/walk.ts";
import { noteObservation } from "./machine/events.ts";
import { applyToProviders } from "./provider/events.ts";
import { noteProviderInUse } from "./provider/rpc.ts";
import { configurationOf, noteProviderUse, noteTrigger, providerOf } from "./provider/uses.ts";
import { noteProgress } from "./run/clock.ts";
import { noteFrame, notePanic } from "./run/crashes.ts";
import { endRun } from "./run/end.ts";
import { noteFact } from "./run/facts.ts";
import { noteHook } from "./run/hooks.ts";
import { noteQuote } from "./run/quotes.ts";
import { noteSilence } from "./run/silences.ts";
import { failGraphBuild, noteCycle, noteStep, noteTask, noteTransform } from "./run/steps.ts";
import { beginTestBlock, failTest, noteTestVisit } from "./run/test.ts";
import { settle } from "./settle.ts";
import type { Assembly } from "./state.ts";
import { noteChangedAttribute, noteReplaced, noteSource } from "./vertex/details.ts";
import { cutOffWork } from "./vertex/unfinished.ts";

export function applyEvent(assembly: Assembly, event: LogEvent): void {
  if (assembly.run.ended) return;
  // It tells of an earlier line, so it is no sign of life.
  if (event.kind === "quote") {
    noteQuote(assembly.run, event);
    return;
  }
  if (isObservation(event)) {
    noteObservation(assembly, event);
    return;
  }
  const { clock } = assembly;
  if (clock.nowUs === 0) {
    Object.assign(assembly.spans.root, { startUs: event.t, endUs: event.t, line: event.line });
    noteProgress(clock, event.t);
  }
  if (event.t > clock.nowUs) {
    clock.nowUs = event.t;
    settle(assembly, event.t);
  }
  clock.line = event.line;
  if (event.coarse) clock.coarse = true;
  const { kind } = event;
  if (kind !== "end") assembly.run.blind = (kind === "caveat" && event.caveat === "lines_lost") || undefined;
  // Standard output can be captured ahead of the log, and an init walk is all that an init has.
  if (kind === "work" || (kind === "walk" && event.walk !== "init")) assembly.run.printed = undefined;
  dispatch(assembly, event);
}

function dispatch(assembly: Assembly, event: Exclude<LogEvent, { kind: "quote" } | Observation>): void {
  switch (event.kind) {
    case "visit":
    case "tree":
    case "visited":
    case "tree_end":
    case "work":
    case "expand":
    case "skip":
    case "error":
    case "eval_error":
    case "eval":
    case "state_saved":
    case "edges":
    case "deferred":
    case "imported":
    case "resource_failed":
    case "waiting":
      applyToWalk(assembly, event);
      keepWalkGoing(assembly, event.t);
      break;
    case "rpc":
    case "rpc_end":
    case "rpc_error":
    case "http":
    case "http_end":
    case "http_note":
    case "poll":
    case "launch_prepare":
    case "launch":
    case "launched":
    case "provider_ready":
    case "provider_named":
    case "core_call":
    case "provider_exit":
      applyToProviders(assembly, event);
      keepWalkGoing(assembly, event.t);
      break;
    case "start":
    case "command":
    case "level":
    case "caveat":
    case "cut_line":
    case "hidden_key":
    case "workspace":
    case "state_used":
    case "unit":
    case "printed_error":
    case "printed_success":
    case "plugin_cache":
    case "lock_holder":
      noteFact(assembly.run, event);
      break;
    case "interrupt":
      noteFact(assembly.run, event);
      if (event.forced && assembly.walk) cutOffWork(assembly.walk, event.t);
      break;
    case "uses":
      noteProviderUse(assembly.providers, event);
      break;
    case "triggers":
      noteTrigger(assembly.providers, event);
      break;
    case "step":
      noteStep(assembly, event);
      break;
    case "task":
      noteTask(assembly, event);
      break;
    case "backend":
    case "save":
    case "save_end":
    case "refused":
    case "request":
    case "request_end":
      applyToBackend(assembly, event);
      break;
    case "planned":
    case "planned_edges":
      notePlanned(assembly, event);
      break;
    case "graph_invalid":
      failGraphBuild(assembly);
      break;
    case "transform":
      noteTransform(assembly, event);
      break;
    case "transforming":
      if (assembly.step?.kind === "graph_build") assembly.step.transform = event.name;
      break;
    case "cycle":
      noteCycle(assembly, event);
      break;
    case "replaced":
      noteReplaced(assembly, event);
      break;
    case "attribute_changed":
      noteChangedAttribute(assembly, event);
      break;
    case "hook":
      noteHook(assembly, event);
      break;
    case "source":
      noteSource(assembly, event);
      break;
    case "expanding": {
      const provider = providerOf(assembly.providers, parseName(event.name));
      noteProviderInUse(assembly, provider?.type, event.t, configurationOf(provider));
      break;
    }
    case "test_run":
      beginTestBlock(assembly, event);
      break;
    case "test_visit":
      noteTestVisit(assembly, event);
      break;
    case "assertion_failed":
      failTest(assembly, "an assertion failed");
      break;
    case "phase":
      announceWalk(assembly, event);
      break;
    case "walk":
      // A test makes several plans.
      if (assembly.test && event.walk.startsWith("plan")) assembly.triggers = undefined;
      beginWalk(assembly, event.walk, event.t, false);
      break;
    case "panic":
      notePanic(assembly, event);
      break;
    case "frame":
      noteFrame(assembly, event);
      break;
    case "end":
      endRun(assembly, event);
      break;
    case "tick":
      noteSilence(assembly, event);
      break;
    default:
      ignoreLaterKind(event);
  }
}
