import { changesResources, STEP_PARTS, stepFacts } from "@tfwalk/model";
import { min } from "d3-array";
import type { Part } from "../report-types.ts";
import { coveredUs, type Interval, subtract, toMs } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import type { RunTree, WalkTree } from "../run/run-tree.ts";
import { isResource, isWorker, kindOf, nameOf, stepOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { expensiveEvaluations } from "./evaluations.ts";
import { PARTS } from "./part-labels.ts";
import { initsOf } from "./totals.ts";

/** The part of provider init that held the run up: on a critical path, or while no resource was being worked on. */
function blockingInit(run: RunTree, critical: ReadonlySet<TreeSpan | undefined>): Interval[] {
  const inits = initsOf(run);
  const resources = run.walks.flatMap((walk) => walk.resources);
  return [...inits.filter((init) => critical.has(init.parent)), ...subtract(inits, resources)];
}

/** A block's `for_each` or arguments are no step of a path, but held the run up while nothing else was at work. */
function argumentsAlone(run: RunTree): Interval[] {
  const evaluations = expensiveEvaluations(run).flatMap(([, each]) => each);
  const ofBlocks = evaluations.filter(({ span }) => kindOf(span) === "expand" || nameOf(span).role === undefined);
  return ofBlocks.length > 0 ? subtract(ofBlocks, run.spans.filter(isWorker)) : [];
}

/** A request of Terraform's own, outside any step. */
export const isCoreCall = (run: RunTree, span: TreeSpan): boolean =>
  span.type === "http" && span.parent === run.span && !textOf(span, "terraform.provider");

/** A backend's requests are marked so, or are named for an SDK's operation. */
export const isRegistryCall = (run: RunTree, span: TreeSpan): boolean =>
  isCoreCall(run, span) &&
  ["init", "get", "providers"].includes(textOf(run.span, "terraform.command")?.split(" ")[0] ?? "init") &&
  !textOf(span, "terraform.backend") &&
  span.name.startsWith(`${textOf(span, "http.request.method")} `);

/** A provider's call that the log ties to no resource. */
const isLooseCall = (span: TreeSpan): boolean =>
  (span.type === "rpc" || (span.type === "http" && textOf(span, "terraform.provider") !== undefined)) &&
  (span.parent?.type === "walk" || span.parent?.type === "run");

export const looseCallsOf = once((run: RunTree): TreeSpan[] => run.spans.filter(isLooseCall));

export const readsOnly = (walk: WalkTree): boolean => /^(refresh|plan|plandestroy|import)$/.test(walk.name);

/** Where two overlap, the first has the time. */
function claimsOf(run: RunTree, critical: ReadonlySet<TreeSpan>): [Part, Interval[]][] {
  const steps = (part: Part): [Part, TreeSpan[]] => [
    part,
    run.steps.filter((span) => stepFacts(stepOf(span)).part === part),
  ];
  const walks = (wanted: (walk: WalkTree) => boolean) => run.walks.filter(wanted).map((walk) => walk.span);
  const validating = walks((walk) => walk.name === "validate");
  const [reading, changing] = [walks(readsOnly), walks((walk) => changesResources(walk.name))];
  const firstWorkUs = min([...validating, ...reading, ...changing], (walk) => walk.startUs) ?? run.span.endUs;
  return [
    steps("approval"),
    steps("variablePrompt"),
    steps("stateLock"),
    ["providerInit", blockingInit(run, critical)],
    ["install", [...steps("install")[1], ...run.ofType("http").filter((span) => isRegistryCall(run, span))]],
    steps("graphBuild"),
    steps("stateRead"),
    // A save holds nothing up while the critical path is at work.
    ["stateSave", subtract(steps("stateSave")[1], [...critical].filter(isResource))],
    // A part that has had its time above gains none here.
    ...STEP_PARTS.filter((part) => part !== "stateSave").map(steps),
    ["evaluation", [...[...critical].filter((span) => kindOf(span) === "other"), ...argumentsAlone(run)]],
    ["changes", changing],
    ["refresh", reading],
    ["validate", validating],
    ["providerCalls", run.span.children.filter(isLooseCall)],
    ["otherWalks", walks(() => true)],
    ["startup", [{ startUs: run.span.startUs, endUs: firstWorkUs }]],
    ["other", [run.span]],
  ];
}

/** Gives each millisecond of the run to one part. */
export function splitWallTime(run: RunTree, critical: ReadonlySet<TreeSpan>): Record<Part, number> {
  const shares = Object.fromEntries(PARTS.map((part) => [part, 0])) as Record<Part, number>;
  let unclaimed: Interval[] = [run.span];
  for (const [part, intervals] of claimsOf(run, critical)) {
    const rest = subtract(unclaimed, intervals);
    // Rounding what is left, rather than each share, makes the shares add up exactly.
    shares[part] += toMs(coveredUs(unclaimed)) - toMs(coveredUs(rest));
    unclaimed = rest;
  }
  return shares;
}
