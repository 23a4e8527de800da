import { changesResources } from "@tfwalk/model";
import { min } from "d3-array";
import type { Phase } from "../report-types.ts";
import { coveredUs, type Interval, subtract, toMs } from "../run/intervals.ts";
import type { RunTree, Walk } from "../run/run-tree.ts";
import { stepOf, type TreeSpan } from "../run/span-tree.ts";

/** The part of provider init that held the run up: on a critical path, or while no resource was being worked on. */
export function blockingInit(run: RunTree, critical: ReadonlySet<TreeSpan | undefined>): Interval[] {
  const inits = run.spans.filter((span) => span.type === "provider_init");
  const resources = run.walks.flatMap((walk) => walk.resources);
  return [...inits.filter((init) => critical.has(init.parent)), ...subtract(inits, resources)];
}

const readsOnly = (walk: Walk): boolean => /^(refresh|plan|plandestroy|import)$/.test(walk.name);

/** Gives each millisecond of the run to one phase. */
export function splitWallTime(run: RunTree, critical: ReadonlySet<TreeSpan>): Record<Phase, number> {
  const steps = (...kinds: string[]) => run.spans.filter((span) => kinds.includes(stepOf(span) ?? ""));
  const walks = (wanted: (walk: Walk) => boolean) => run.walks.filter(wanted).map((walk) => walk.span);
  const validating = walks((walk) => walk.name === "validate");
  const [reading, changing] = [walks(readsOnly), walks((walk) => changesResources(walk.name))];
  const firstWorkUs = min([...validating, ...reading, ...changing], (walk) => walk.startUs) ?? run.span.endUs;

  // Where two overlap, the first has the time.
  const claims: [Phase, Interval[]][] = [
    ["approval", steps("approval")],
    ["stateLock", steps("state_lock")],
    ["providerInit", blockingInit(run, critical)],
    ["install", steps("module_install", "provider_install")],
    ["graphBuild", steps("graph_build")],
    ["stateRead", steps("state_read")],
    ["changes", changing],
    ["refresh", reading],
    ["validate", validating],
    ["startup", [{ startUs: run.span.startUs, endUs: firstWorkUs }]],
    ["other", [run.span]],
  ];
  const phases = Object.fromEntries(PHASES.map((phase) => [phase, 0])) as Record<Phase, number>;
  let unclaimed: Interval[] = [run.span];
  for (const [phase, intervals] of claims) {
    const rest = subtract(unclaimed, intervals);
    // Rounding what is left, rather than each share, makes the shares add up exactly.
    phases[phase] = toMs(coveredUs(unclaimed)) - toMs(coveredUs(rest));
    unclaimed = rest;
  }
  return phases;
}

export const PHASE_LABELS: Record<Phase, string> = {
  startup: "start-up",
  install: "installing",
  stateLock: "state lock",
  stateRead: "reading state",
  graphBuild: "graph building",
  providerInit: "provider init",
  validate: "validation",
  refresh: "refresh and plan",
  approval: "waiting for approval",
  changes: "changes",
  other: "between walks",
};

export const PHASES = Object.keys(PHASE_LABELS) as Phase[];
