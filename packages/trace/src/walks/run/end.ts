// The log is over: what is open ends, and the run's own span is sent.

import type { EventOf } from "@tfwalk/log";
import { type Attributes, isOperationCommand } from "@tfwalk/model";
import { failStep } from "../backend/refusals.ts";
import { endOwnWork } from "../backend/saves.ts";
import { endWalk } from "../graph/end-walk.ts";
import { plannedGraph } from "../graph/planned.ts";
import { openAwaited } from "../graph/waiting.ts";
import { isMidWalk, mayStillWork } from "../graph/walk.ts";
import { lastCalls, recordLastCalls } from "../last-call.ts";
import { usageAttributes, usageEvents } from "../machine/usage.ts";
import { endProviderWork } from "../provider/end.ts";
import { settle } from "../settle.ts";
import type { Assembly } from "../state.ts";
import { addException } from "./crashes.ts";
import { isInterleaved, isPartial, noteDoubt } from "./facts.ts";
import { hookNotes } from "./hooks.ts";
import { notesOf } from "./notes.ts";
import { extendTo, send } from "./open-span.ts";
import { inferCommand, resultOf, statusMessage } from "./result.ts";
import { silenceEvents } from "./silences.ts";
import { endStep, isPrompt } from "./steps.ts";
import { endTest } from "./test.ts";

const ERROR_EXIT_CODE = 1;
const CRASH_EXIT_CODE = 11;

/** Ends all that is open, and says whether the run had more to do when its log stopped. */
function endOpenWork(assembly: Assembly, end: EventOf<"end">): boolean {
  const { run, clock, walk } = assembly;
  // What became of the open work after lines began to be lost is not known, so it ends with the last of them.
  const silentUs = Math.round((end.silentMs ?? 0) * 1000);
  if (!run.blind) clock.nowUs += silentUs;
  run.ended = true;
  const mayBeCut = (end.exitCode !== 0 || run.blind === true) && !isInterleaved(run);
  if (walk && mayBeCut) openAwaited(assembly, walk);
  // Below trace level, a read of another state is taken for the end of its walk. Nothing after it shows that it was.
  const { request, save } = assembly.backend;
  if (request && !save && !walk && !assembly.step && !run.printed && !run.unlocked && isOperationCommand(run.command))
    noteDoubt(run, "work_end");
  const ownWorkCut = endOwnWork(assembly, mayBeCut);
  const midWalk = walk !== undefined && mayBeCut && isMidWalk(assembly, walk);
  if (walk && !midWalk && !run.printed && mayStillWork(assembly, walk)) noteDoubt(run, "work_end");
  endWalk(assembly, midWalk);
  endProviderWork(assembly, clock.nowUs);
  settle(assembly, Number.POSITIVE_INFINITY);

  const { step } = assembly;
  // A command that builds a graph only to print it never walks it.
  const mustGoOn =
    step !== undefined &&
    !step.unsure &&
    (step.kind !== "graph_build" || run.walkNames.length > 0 || isOperationCommand(run.command));
  const gaveUp = (end.exitCode === ERROR_EXIT_CODE || run.printed?.error !== undefined) && !run.blind;
  const failedIn = gaveUp && mustGoOn && !isPrompt(step) && !ownWorkCut && !run.interrupted && !end.interrupted;
  if (failedIn) failStep(assembly, step);
  const unfinished = mayBeCut && mustGoOn && !failedIn;
  endStep(assembly, clock.nowUs, unfinished);
  const cutOff =
    midWalk ||
    ownWorkCut ||
    (unfinished && step?.kind !== "approval") ||
    (mayBeCut && Boolean(assembly.test?.visits.length));
  endTest(assembly, clock.nowUs, cutOff);
  if (run.blind) clock.nowUs += silentUs;
  return cutOff;
}

export function endRun(assembly: Assembly, end: EventOf<"end">): void {
  const { run, clock } = assembly;
  // A copy, since ending the work closes its calls.
  const calls = structuredClone(lastCalls(assembly));
  const cutOff = endOpenWork(assembly, end);
  recordLastCalls(assembly, calls);
  if ((run.crashed || end.exitCode === CRASH_EXIT_CODE) && run.exceptions.length === 0)
    addException(
      assembly,
      "core panic",
      "Terraform crashed. Its stack is on its standard error.",
      undefined,
      clock.nowUs,
    );
  const result = resultOf(assembly, end, cutOff);
  if (result === "unknown" && assembly.test) noteDoubt(run, "test_result");
  if (result === "unknown" && run.command === "init") noteDoubt(run, "init_result");
  const isBare = run.walkNames.length === 0 && run.doubts.length === 0 && !isInterleaved(run);
  if (result === "unknown" && isBare && isOperationCommand(run.command)) noteDoubt(run, "no_walk");
  if (run.command === undefined) inferCommand(assembly, result);
  const span = assembly.spans.root;
  if (clock.coarse && run.level === "trace" && (run.bareWalks > 0 || run.lostEnds * 5 > run.visits))
    run.level = "debug";
  const notes = [...hookNotes(run, end.reason !== "next_run"), ...notesOf(assembly, end.exitCode !== undefined)];
  span.name = [run.tool === "opentofu" ? "tofu" : "terraform", run.command, run.unit].filter(Boolean).join(" ");
  span.error = statusMessage(assembly, end, result);
  const attributes: Attributes = {
    "terraform.tool": run.tool,
    "terraform.version": run.version,
    "terraform.command": run.command,
    "terraform.mode": run.mode,
    "terraform.targets": run.targets,
    "terraform.plugin_cache": run.pluginCache,
    "terraform.result": result,
    "terraform.parallelism": run.parallelism,
    "terraform.workspace": run.workspace,
    "terraform.backend": assembly.backend.name,
    "terraform.unit": run.unit,
    "terraform.unit.after": run.unitAfter,
    "terraform.run.id": assembly.spans.runId,
    "terraform.log.level": run.level,
    "terraform.log.coarse": clock.coarse || undefined,
    "terraform.log.overlap": isInterleaved(run) || undefined,
    "terraform.log.partial": isPartial(run) || undefined,
    "terraform.log.nested": run.caveats.includes("in_provisioner") || undefined,
    "terraform.notes": notes.length > 0 ? notes : undefined,
    "terraform.lock.holder": run.lockHolder,
    "process.exit.code": end.exitCode,
  };
  extendTo(span, clock.nowUs);
  for (const [key, value] of Object.entries({ ...attributes, ...usageAttributes(assembly.sampled, span) }))
    if (value !== undefined) Object.assign(span.attributes, { [key]: value });
  const sent = send(assembly, span);
  const plan = cutOff || run.blind || run.command !== "plan" ? undefined : plannedGraph(assembly);
  if (plan) sent.plan = plan.steps;
  sent.events = [
    ...run.exceptions,
    ...silenceEvents(run),
    ...(run.quotes ?? []),
    ...usageEvents(assembly.sampled, span),
  ];
}
