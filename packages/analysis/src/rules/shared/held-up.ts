// The work that a child process or a connection held up.
import { isLauncher, RUNS_PROGRAMS } from "@tfwalk/model";
import { greatest, group, min, sum } from "d3-array";
import { statusOf } from "../../measure/retries.ts";
import { callsOf } from "../../measure/totals.ts";
import type { Stretch } from "../../measure/usage.ts";
import { coveredUs, type Interval, lengthOf, overlapUs, toMs } from "../../run/intervals.ts";
import type { RunTree } from "../../run/run-tree.ts";
import { descendants, isWorker, numberOf, ownerOf, stepOf, type TreeSpan, textOf } from "../../run/span-tree.ts";
import { effectUs } from "../../schedule/what-if.ts";
import type { Evidence } from "../rule.ts";

/** Work that waited ends no sooner than this before what it waited for is last seen. */
const SAMPLE_US = 600_000;
/** Terraform asks for its latest version as it starts, for up to 3 s, and nothing waits for that. */
const VERSION_CHECK_US = 4_500_000;

/** A launcher that spent its time on one command is best known by that command, and a pipeline by its busiest. */
export function commandOf(process: TreeSpan): TreeSpan {
  const weightUs = (spans: TreeSpan[]) =>
    coveredUs(spans) + sum(spans, (span) => numberOf(span, "terraform.usage.cpu_ms")) * 1000;
  const alike = greatest(group(process.children, ({ name }) => name).values(), weightUs) ?? [];
  const inner = greatest(alike, lengthOf);
  return inner && isLauncher(process.name) && coveredUs(alike) >= lengthOf(process) / 2 ? commandOf(inner) : process;
}

/** It is one of several commands that began and ended together, and is named for them all. */
export function candidatesOf({ attributes }: TreeSpan): string[] | undefined {
  const names = attributes["terraform.process.candidates"];
  return Array.isArray(names) ? names : undefined;
}

/** The resource, the provider's start or the step that a span is part of. */
export function workOver(span: TreeSpan): TreeSpan | undefined {
  let outer = ownerOf(span) ?? span.parent;
  while (outer && outer.type !== "vertex" && outer.type !== "provider_init" && outer.type !== "step")
    outer = outer.parent;
  return outer;
}

/** What a provider does or, with none, what Terraform does itself that may need the network. */
export function workOfProcess({ spans }: RunTree, provider: string | undefined): TreeSpan[] {
  if (provider === undefined)
    return spans.filter(
      (span) =>
        span.type === "step" &&
        !["graph_build", "approval", "variable_prompt", "test_run", "plan_render"].includes(stepOf(span) ?? ""),
    );
  const isWork = (span: TreeSpan) => (span.type === "provider_init" ? span.parent?.type !== "vertex" : isWorker(span));
  return spans.filter((span) => isWork(span) && textOf(span, "terraform.provider") === provider);
}

/** The work that a connection may have held up. A command's holds only the work that ran it, and Terraform's own holds no command. */
export function workOfConnection(run: RunTree, stretch: Stretch): TreeSpan[] {
  const { provider, child, port, endUs } = stretch;
  const work = workOfProcess(run, provider).filter((span) => overlapUs(span, stretch) > 0);
  if (provider !== undefined && provider !== RUNS_PROGRAMS) return work;
  if (child !== undefined) {
    const holder = run.spans.find((span) => textOf(span, "terraform.process.id") === child);
    const mayHold = (span: TreeSpan) => span === holder || (candidatesOf(span) && span.name === holder?.name);
    return work.filter((span) => descendants(span).some(mayHold));
  }
  if (port === 443 && endUs <= run.span.startUs + VERSION_CHECK_US) return [];
  return work.filter((span) => span.name !== "provisioner local-exec");
}

function gotAnswer(span: TreeSpan, wait: Interval): boolean {
  return callsOf(descendants(span)).some(
    (call) => statusOf(call) !== undefined && call.startUs > wait.startUs && call.endUs < wait.endUs - SAMPLE_US,
  );
}

/** Those that were open to the end of a wait, and any that gave up on it before they began. None got an answer meanwhile. */
export function heldDuring(work: TreeSpan[], wait: Interval): TreeSpan[] {
  const silent = work.filter((span) => overlapUs(span, wait) > 0 && !gotAnswer(span, wait));
  const last = silent.filter(
    (span) => span.endUs >= wait.endUs - SAMPLE_US && overlapUs(span, wait) >= Math.min(1e6, lengthOf(wait) / 4),
  );
  const fromUs = min(last, (span) => span.startUs) ?? wait.endUs;
  const earlier = silent.filter(
    (span) => span.endUs <= fromUs + SAMPLE_US && overlapUs(span, wait) >= Math.max(1e6, lengthOf(span) * 0.8),
  );
  return [...new Set([...earlier, ...last])];
}

export interface Hold extends Interval {
  work: TreeSpan;
}

/** `gainMs` is what the run would gain without the waits. They are at stake where they lie on a critical path. */
export function costOf({ run, critical }: Evidence, holds: Hold[]) {
  const byWork = [...group(holds, ({ work }) => work)];
  const inVertices = byWork.filter(([work]) => work.type === "vertex");
  const elsewhereUs = coveredUs(holds.filter(({ work }) => work.type !== "vertex"));
  const gainUs = elsewhereUs - effectUs(run, new Map(inVertices.map(([work, each]) => [work, -coveredUs(each)])));
  const onPathUs = elsewhereUs + coveredUs(holds.filter(({ work }) => critical.has(work)));
  const filled = byWork.flatMap(([work, each]) => (coveredUs(each) >= lengthOf(work) * 0.7 ? work : []));
  return {
    stakeMs: toMs(Math.min(coveredUs(holds), Math.max(gainUs, onPathUs))),
    gainMs: toMs(Math.min(coveredUs(holds), Math.max(0, gainUs))),
    /** The work that did little but wait. */
    filled,
    longest: greatest(byWork, ([work, each]) => sum(each, lengthOf) + Number(critical.has(work)) * 1e6)?.[0],
  };
}

export const holdOf = (work: TreeSpan, wait: Interval): Hold => ({
  work,
  startUs: Math.max(work.startUs, wait.startUs),
  endUs: Math.min(work.endUs, wait.endUs),
});
