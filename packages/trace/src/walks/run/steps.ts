// Work outside any walk: the lock, the state, installs, graphs and questions.

import type { EventOf, StepKind, Task } from "@tfwalk/log";
import { moduleAddressOf } from "@tfwalk/log/names";
import { type Attributes, isPromptStep, stepFacts } from "@tfwalk/model";
import { endRequest } from "../backend/requests.ts";
import { concludeSave, endSave } from "../backend/saves.ts";
import { nameBackend } from "../backend/state.ts";
import { endWalk } from "../graph/end-walk.ts";
import type { Assembly } from "../state.ts";
import { noteProgress } from "./clock.ts";
import { noteDoubt, noteFailure } from "./facts.ts";
import { drop, extendTo, markInferred, markUnfinished, openSpan, outerSpan, send } from "./open-span.ts";
import type { RunStep } from "./state.ts";

type RunStepKind = StepKind | Task | "variable_prompt";

const INVALID_GRAPH = "the dependency graph is not valid, as when it has a cycle";

/** Nothing logs the printing of a plan, so only a silence this long is taken for it. */
const SHORTEST_RENDER_US = 100_000;
const SHORTEST_PROMPT_US = 1e6;

export const isPrompt = (step: RunStep | undefined): boolean => isPromptStep(step?.kind);

export function endStep(assembly: Assembly, timeUs: number, unfinished = false): void {
  endRequest(assembly, timeUs, unfinished);
  const { step } = assembly;
  if (!step) return;
  const { span, kind } = step;
  assembly.step = undefined;
  if (unfinished) markUnfinished(span);
  if (unfinished && step.transform) span.attributes["terraform.graph.open_transform"] = step.transform;
  if (kind.startsWith("state_")) nameBackend(assembly, span);
  if (kind === "state_lock" || kind === "state_unlock") assembly.run.pastLock = kind === "state_lock" && !span.error;
  extendTo(span, timeUs);
  noteProgress(assembly.clock, timeUs);
  if (kind === "plan_render" && !unfinished && span.endUs - span.startUs < SHORTEST_RENDER_US) drop(span);
  else send(assembly, span);
}

function attributesOf(kind: RunStepKind, subject: string | undefined): Attributes {
  if (kind === "plan_render") return { "terraform.inferred": true };
  if (!subject) return {};
  if (kind === "variable_prompt") return { "terraform.variable": subject };
  if (kind === "provider_install" || kind === "provider_verify") return { "terraform.provider": subject };
  return kind === "module_install" ? { "terraform.module": moduleAddressOf(subject) } : {};
}

function beginStep(
  assembly: Assembly,
  kind: RunStepKind | undefined,
  subject: string | undefined,
  timeUs: number,
): RunStep | undefined {
  const { walk, run } = assembly;
  // Nothing logs the answer to a remote run's question, so that wait cannot be told from the rest.
  if (assembly.step?.kind === "remote_run") return undefined;
  endSave(assembly, timeUs, "run");
  endStep(assembly, timeUs);
  if (kind !== undefined && kind !== "state_unlock") assembly.backend.refusal = undefined;
  // A walk that fails does not wait for its providers to exit, so their last answers can be relayed after it.
  const isAnswerDue = kind === "plan_render" && run.failure !== undefined && assembly.providers.attempts.openCount > 0;
  // Up to 0.11 a provider can ask its questions in the middle of a walk.
  if (walk && kind !== undefined && !isAnswerDue && (walk.vertices.open.size === 0 || !walk.vertices.hasEndLines))
    endWalk(assembly, false);
  const plainName = stepFacts(kind).name;
  if (kind === undefined || plainName === undefined) return undefined;
  if (kind === "approval" && run.walkNames.some((name) => name.startsWith("plan"))) run.askedApproval = true;
  noteProgress(assembly.clock, timeUs);
  const name = subject ? `${plainName} ${subject}` : plainName;
  const span = openSpan(assembly, "step", name, outerSpan(assembly), timeUs, {
    "terraform.step": kind,
    ...attributesOf(kind, subject),
  });
  assembly.step = { kind, span };
  return assembly.step;
}

export function noteStep(assembly: Assembly, { step, subject, variable, sure, t }: EventOf<"step">): void {
  const begun = variable ? beginStep(assembly, "variable_prompt", variable, t) : beginStep(assembly, step, subject, t);
  if (begun && !sure && step !== "state_lock" && step !== "approval") begun.unsure = true;
}

export function noteTask(assembly: Assembly, { task, subject, sure, t }: EventOf<"task">): void {
  if (task === "plan_render" && assembly.step?.kind === task) {
    deferRendering(assembly, t);
    return;
  }
  if (task === "remote_run") noteDoubt(assembly.run, task);
  if (task === "state_unlock") {
    concludeSave(assembly);
    assembly.run.unlocked = true;
  }
  const step = beginStep(assembly, task, subject, t);
  if (step && !sure) step.unsure = true;
  if (step && task === "graph_build") step.checksPlan = true;
}

/** Something that comes before the printing of the plan has only now ended. */
export function deferRendering({ step, clock }: Assembly, timeUs: number): void {
  if (step?.kind !== "plan_render" || timeUs < step.span.endUs) return;
  Object.assign(step.span, { startUs: timeUs, endUs: timeUs, line: clock.line });
}

/** Several lines announce one graph. The one that is built to check a plan is another. */
export function beginGraphBuild(assembly: Assembly, walk: string, timeUs: number): void {
  if (assembly.step?.kind !== "graph_build" || assembly.step.checksPlan)
    beginStep(assembly, "graph_build", walk, timeUs);
}

export function failGraphBuild({ run, step }: Assembly): void {
  noteFailure(run, INVALID_GRAPH);
  if (step?.kind === "graph_build") step.span.error = INVALID_GRAPH;
}

export function noteCycle({ spans: { root } }: Assembly, { members, size }: EventOf<"cycle">): void {
  root.attributes["terraform.cycle"] ??= members;
  root.attributes["terraform.cycle.count"] ??= size;
}

export function noteTransform({ step }: Assembly, { name, durationMs }: EventOf<"transform">): void {
  const attributes = step?.kind === "graph_build" ? step.span.attributes : undefined;
  if (!attributes || durationMs <= (attributes["terraform.graph.transform_ms"] ?? 0)) return;
  attributes["terraform.graph.transform"] = name;
  attributes["terraform.graph.transform_ms"] = Math.round(durationMs);
}

/** At info level the question is not logged. It is the silence between the plan's last line and the apply's first. */
export function inferApproval(assembly: Assembly, applyUs: number): void {
  const { walk, run } = assembly;
  if (!run.asksApproval || !walk?.name.startsWith("plan") || applyUs - walk.lastEventUs < SHORTEST_PROMPT_US) return;
  // Where a provider's exit is not logged, the plan's own work is in the same silence.
  if (walk.unnamedLaunches > 0) {
    noteDoubt(run, "plan_or_prompt");
    return;
  }
  const step = beginStep(assembly, "approval", undefined, walk.lastEventUs);
  if (step) markInferred(step.span);
  noteDoubt(run, "likely_prompt");
}
