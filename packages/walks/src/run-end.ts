// The run's own span: its result, and what its log could not tell.

import { type Attributes, changesResources, type RunResult } from "@tfwalk/model";
import type { Caveat, EventOf } from "@tfwalk/tflog";
import { addException } from "./crashes.ts";
import { extendTo, markInferred, send } from "./open-span.ts";
import { settle } from "./settle.ts";
import type { Assembly } from "./state.ts";
import { endProviderWork, endStep, endWalk, isMidWalk } from "./walk.ts";

const CRASH_EXIT_CODE = 11;

const CAVEATS: Record<Caveat, string> = {
  zone_unknown: "The log does not reveal its time zone, so its times were read as UTC. Give the zone with --timezone.",
  restamped:
    "Terragrunt replaced this log's stamps with times of day, so its date and zone may be wrong. `tfwalk run -- terragrunt …` keeps them, as does --log-format json.",
  overlapping_runs:
    "This run overlaps another in the same log, or follows one that was cut off. Lines of overlapping runs cannot be told apart: give each process its own TF_LOG_PATH.",
  starts_mid_run: "The log starts in the middle of a run, so the version, the command and earlier work may be missing.",
  lines_lost: "Some of this run's log was lost, so spans are missing, and the ends of others are not known.",
  graph_too_large: "The dependency graph is past the size limit, so links and the critical path may be missing.",
};

function notesOf(run: Assembly): string[] {
  const notes = run.caveats.flatMap((caveat) => CAVEATS[caveat] ?? []);
  if (run.walkNames.length > 0 && run.level !== "trace") {
    notes.push(
      `The log is at ${run.level} level, so some times are inferred. TF_LOG=trace would add every vertex with its end, queueing, provider calls and the exact critical path.`,
    );
  }
  if (run.cutLines > 0) notes.push(`${run.cutLines} ${run.cutLines === 1 ? "line was" : "lines were"} cut to 16 MiB.`);
  if (run.dropped > 0)
    notes.push(`${run.dropped} vertices or calls were left out, because too many were open at once.`);
  return notes;
}

function resultOf(run: Assembly, end: EventOf<"end">, cutOff: boolean): RunResult {
  if (run.interrupted || end.interrupted) return "cancellation";
  if (end.exitCode !== undefined)
    return end.exitCode === 0 || (end.exitCode === 2 && run.detailedExitCode && !cutOff) ? "success" : "failure";
  if (run.crashed || run.failure !== undefined) return "failure";
  if (cutOff || end.reason === "abandoned" || end.signal) return "incomplete";
  // The answer is not logged, and a "no" leaves no other sign.
  if (run.askedApproval && !run.walkNames.some(changesResources)) return "unknown";
  // Since 1.15 any command begins with an init walk, which says nothing of how the command went.
  return run.walkNames.some((name) => name !== "init" || run.command === "init") ? "success" : "unknown";
}

function statusMessage(run: Assembly, end: EventOf<"end">, result: RunResult): string | undefined {
  if (result === "cancellation") return "interrupted";
  if (result === "incomplete") return end.signal ? `killed by ${end.signal}` : "the log stops before the run does";
  if (result !== "failure") return undefined;
  const crash = run.exceptions[0]?.attributes;
  if (crash) return `${crash["exception.type"]}: ${crash["exception.message"]}`;
  return run.failure || (end.exitCode ? `exit status ${end.exitCode}` : "failed");
}

/** 0.6 logs no arguments, and a log that starts mid-run has lost them. */
function inferCommand(run: Assembly, result: RunResult): void {
  const walked = (name: string): boolean => run.walkNames.includes(name);
  if (walked("destroy") || (walked("plandestroy") && walked("apply"))) run.command = "destroy";
  else if (walked("apply")) run.command = "apply";
  else if (walked("plan") && result === "success") run.command = "plan";
  if (run.command) markInferred(run.span);
}

export function endRun(run: Assembly, end: EventOf<"end">): void {
  run.nowUs += Math.round((end.silentMs ?? 0) * 1000);
  run.ended = true;
  const waiting = run.step?.kind === "graph_build" || run.step?.kind === "approval" || run.step?.kind === "state_lock";
  const midWalk = run.walk !== undefined && end.exitCode !== 0 && isMidWalk(run, run.walk);
  endWalk(run, midWalk);
  endProviderWork(run, run.nowUs);
  settle(run, Number.POSITIVE_INFINITY);
  const cutOff = midWalk || (waiting && run.step?.kind !== "approval" && run.walkNames.length > 0);
  endStep(run, run.nowUs, waiting && end.exitCode !== 0);

  if ((run.crashed || end.exitCode === CRASH_EXIT_CODE) && run.exceptions.length === 0) {
    addException(run, "core panic", "Terraform crashed. Its stack is on its standard error.", undefined, run.nowUs);
  }
  const result = resultOf(run, end, cutOff);
  if (run.command === undefined) inferCommand(run, result);
  const { span } = run;
  if (run.coarse && run.level === "trace" && (run.bareWalks > 0 || run.lostEnds * 5 > run.visits)) run.level = "debug";
  const notes = notesOf(run);
  span.name = [run.tool === "opentofu" ? "tofu" : "terraform", run.command, run.unit].filter(Boolean).join(" ");
  span.error = statusMessage(run, end, result);
  const attributes: Attributes = {
    "terraform.tool": run.tool,
    "terraform.version": run.version,
    "terraform.command": run.command,
    "terraform.result": result,
    "terraform.parallelism": run.parallelism,
    "terraform.workspace": run.workspace,
    "terraform.unit": run.unit,
    "terraform.run.id": run.runId,
    "terraform.log.level": run.level,
    "terraform.log.coarse": run.coarse || undefined,
    "terraform.notes": notes.length > 0 ? notes : undefined,
    "process.exit.code": end.exitCode,
  };
  for (const [key, value] of Object.entries(attributes))
    if (value !== undefined) Object.assign(span.attributes, { [key]: value });
  extendTo(span, run.nowUs);
  send(run, span).events = run.exceptions;
}
