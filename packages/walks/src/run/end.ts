// The run's own span: its result, and what its log could not tell.

import { type Attributes, changesResources, type RunResult } from "@tfwalk/model";
import type { Caveat, EventOf } from "@tfwalk/tflog";
import { endWalk, isMidWalk } from "../graph/walk.ts";
import { endProviderWork } from "../provider/end.ts";
import { settle } from "../settle.ts";
import type { Assembly } from "../state.ts";
import { addException } from "./crashes.ts";
import { extendTo, markInferred, send } from "./open-span.ts";
import { endStep } from "./steps.ts";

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

function notesOf(assembly: Assembly): string[] {
  const notes = assembly.run.caveats.flatMap((caveat) => CAVEATS[caveat] ?? []);
  if (assembly.run.walkNames.length > 0 && assembly.run.level !== "trace") {
    notes.push(
      `The log is at ${assembly.run.level} level, so some times are inferred. TF_LOG=trace would add every vertex with its end, queueing, provider calls and the exact critical path.`,
    );
  }
  if (assembly.run.cutLines > 0)
    notes.push(`${assembly.run.cutLines} ${assembly.run.cutLines === 1 ? "line was" : "lines were"} cut to 16 MiB.`);
  if (assembly.run.dropped > 0)
    notes.push(`${assembly.run.dropped} vertices or calls were left out, because too many were open at once.`);
  return notes;
}

function resultOf(assembly: Assembly, end: EventOf<"end">, cutOff: boolean): RunResult {
  if (assembly.run.interrupted || end.interrupted) return "cancellation";
  if (end.exitCode !== undefined)
    return end.exitCode === 0 || (end.exitCode === 2 && assembly.run.detailedExitCode && !cutOff)
      ? "success"
      : "failure";
  if (assembly.run.crashed || assembly.run.failure !== undefined) return "failure";
  if (cutOff || end.reason === "abandoned" || end.signal) return "incomplete";
  // The answer is not logged, and a "no" leaves no other sign.
  if (assembly.run.askedApproval && !assembly.run.walkNames.some(changesResources)) return "unknown";
  // Since 1.15 any command begins with an init walk, which says nothing of how the command went.
  return assembly.run.walkNames.some((name) => name !== "init" || assembly.run.command === "init")
    ? "success"
    : "unknown";
}

function statusMessage(assembly: Assembly, end: EventOf<"end">, result: RunResult): string | undefined {
  if (result === "cancellation") return "interrupted";
  if (result === "incomplete") return end.signal ? `killed by ${end.signal}` : "the log stops before the run does";
  if (result !== "failure") return undefined;
  const crash = assembly.run.exceptions[0]?.attributes;
  if (crash) return `${crash["exception.type"]}: ${crash["exception.message"]}`;
  return assembly.run.failure || (end.exitCode ? `exit status ${end.exitCode}` : "failed");
}

/** 0.6 logs no arguments, and a log that starts mid-run has lost them. */
function inferCommand(assembly: Assembly, result: RunResult): void {
  const walked = (name: string): boolean => assembly.run.walkNames.includes(name);
  if (walked("destroy") || (walked("plandestroy") && walked("apply"))) assembly.run.command = "destroy";
  else if (walked("apply")) assembly.run.command = "apply";
  else if (walked("plan") && result === "success") assembly.run.command = "plan";
  if (assembly.run.command) markInferred(assembly.spans.root);
}

export function endRun(assembly: Assembly, end: EventOf<"end">): void {
  assembly.clock.nowUs += Math.round((end.silentMs ?? 0) * 1000);
  assembly.run.ended = true;
  const waiting =
    assembly.step?.kind === "graph_build" || assembly.step?.kind === "approval" || assembly.step?.kind === "state_lock";
  const midWalk = assembly.walk !== undefined && end.exitCode !== 0 && isMidWalk(assembly, assembly.walk);
  endWalk(assembly, midWalk);
  endProviderWork(assembly, assembly.clock.nowUs);
  settle(assembly, Number.POSITIVE_INFINITY);
  const cutOff = midWalk || (waiting && assembly.step?.kind !== "approval" && assembly.run.walkNames.length > 0);
  endStep(assembly, assembly.clock.nowUs, waiting && end.exitCode !== 0);

  if ((assembly.run.crashed || end.exitCode === CRASH_EXIT_CODE) && assembly.run.exceptions.length === 0) {
    addException(
      assembly,
      "core panic",
      "Terraform crashed. Its stack is on its standard error.",
      undefined,
      assembly.clock.nowUs,
    );
  }
  const result = resultOf(assembly, end, cutOff);
  if (assembly.run.command === undefined) inferCommand(assembly, result);
  const span = assembly.spans.root;
  if (
    assembly.clock.coarse &&
    assembly.run.level === "trace" &&
    (assembly.run.bareWalks > 0 || assembly.run.lostEnds * 5 > assembly.run.visits)
  )
    assembly.run.level = "debug";
  const notes = notesOf(assembly);
  span.name = [assembly.run.tool === "opentofu" ? "tofu" : "terraform", assembly.run.command, assembly.run.unit]
    .filter(Boolean)
    .join(" ");
  span.error = statusMessage(assembly, end, result);
  const attributes: Attributes = {
    "terraform.tool": assembly.run.tool,
    "terraform.version": assembly.run.version,
    "terraform.command": assembly.run.command,
    "terraform.result": result,
    "terraform.parallelism": assembly.run.parallelism,
    "terraform.workspace": assembly.run.workspace,
    "terraform.unit": assembly.run.unit,
    "terraform.run.id": assembly.spans.runId,
    "terraform.log.level": assembly.run.level,
    "terraform.log.coarse": assembly.clock.coarse || undefined,
    "terraform.notes": notes.length > 0 ? notes : undefined,
    "process.exit.code": end.exitCode,
  };
  for (const [key, value] of Object.entries(attributes))
    if (value !== undefined) Object.assign(span.attributes, { [key]: value });
  extendTo(span, assembly.clock.nowUs);
  send(assembly, span).events = assembly.run.exceptions;
}
