// What if some work took no time or was not there, or a dependency went.
import { sum } from "d3-array";
import { isWithin } from "../config/address.ts";
import { lengthOf } from "../run/intervals.ts";
import type { RunTree, WalkTree } from "../run/run-tree.ts";
import { isResource, kindOf, listOf, nameOf, providerKey, type TreeSpan } from "../run/span-tree.ts";
import type { ConcurrencyLimit } from "./concurrency.ts";
import { replay } from "./replay.ts";
import type { Schedule } from "./schedule.ts";
import { type GraphTask, inDependencyOrder, link } from "./tasks.ts";
import { changeUs, effectUs } from "./what-if.ts";

/** How much sooner the run would have ended had these vertices taken no time. */
export const savedIfInstantUs = (run: RunTree, spans: TreeSpan[]): number =>
  Math.max(0, -effectUs(run, new Map(spans.map((span) => [span, -lengthOf(span)]))));

function savedUs(run: RunTree, change: (walk: WalkTree) => Schedule | undefined): number {
  const { parallelism } = run;
  const savings = run.walks.map((walk) => {
    const [{ schedule }, changed] = [walk, change(walk)];
    return changed ? -changeUs(schedule, replay(changed, { parallelism })) : 0;
  });
  return Math.max(0, sum(savings));
}

function copyOf(tasks: GraphTask[], keeps: (earlier: GraphTask, later: GraphTask) => boolean): GraphTask[] {
  const copies = tasks.map((task): GraphTask => ({ ...task, after: [], next: [] }));
  for (const later of tasks) {
    for (const earlier of later.after) if (keeps(earlier, later)) link(copies[earlier.index], copies[later.index]);
  }
  return copies;
}

/** A replay follows an edge by its index, so the edges can stay as they are. */
const withCosts = (
  schedule: Schedule,
  isChanged: (task: GraphTask) => boolean,
  costs: Partial<GraphTask>,
): Schedule => ({
  ...schedule,
  tasks: schedule.tasks.map((task) => (isChanged(task) ? { ...task, ...costs } : task)),
});

/** The same, had no walk stopped to save the state. */
export const savedWithoutSavesUs = (run: RunTree): number =>
  savedUs(run, ({ schedule }) => {
    if (!schedule.tasks.some((task) => task.savingUs > 0)) return undefined;
    return withCosts(schedule, (task) => task.savingUs > 0, { savingUs: 0 });
  });

/** The same, had these resources not taken turns. Their slots would then have been free sooner for other work too. */
export const savedIfLiftedUs = (run: RunTree, limit: ConcurrencyLimit): number =>
  savedUs(run, ({ schedule }) => {
    if (!schedule.limits.includes(limit)) return undefined;
    return withCosts(schedule, ({ turn }) => turn?.limit === limit, {
      turn: undefined,
      parallelUs: limit.unhinderedUs ?? 0,
    });
  });

/** A task that is left out still passes the order of the others on. */
const LEFT_OUT = { takesSlot: false, delayUs: 0, parallelUs: 0, serialUs: 0, savingUs: 0, turn: undefined };

/** The same, had these vertices not been in its graphs. */
export const savedIfAbsentUs = (run: RunTree, isAbsent: (span: TreeSpan) => boolean): number =>
  savedUs(run, ({ schedule }) => withCosts(schedule, ({ span }) => isAbsent(span), LEFT_OUT));

export interface Rewiring {
  goes(earlier: TreeSpan, later: TreeSpan): boolean;
  /** Terraform drops an edge that others imply. These are such edges, which matter again once the others go. */
  implied?: [earlier: TreeSpan, later: TreeSpan][];
}

function rewired(schedule: Schedule, { goes, implied = [] }: Rewiring): Schedule | undefined {
  const keeps = (earlier: GraphTask, later: GraphTask) => !goes(earlier.span, later.span);
  if (schedule.tasks.every((later) => later.after.every((earlier) => keeps(earlier, later)))) return undefined;
  const tasks = copyOf(schedule.tasks, keeps);
  const linkForward = (earlier?: GraphTask, later?: GraphTask) => {
    if (earlier && later && earlier.index < later.index && earlier.endUs <= later.startUs) link(earlier, later);
  };
  const taskOf = new Map(tasks.map((task) => [task.span, task]));
  for (const [earlier, later] of implied) linkForward(taskOf.get(earlier), taskOf.get(later));
  // Whatever else goes, a resource waits for its provider.
  const providers = new Map(
    tasks.filter(({ span }) => kindOf(span) === "provider").map((task) => [providerKey(task.span), task]),
  );
  const providerOfBlock = new Map<string, GraphTask | undefined>();
  for (const task of tasks.filter(({ span }) => isResource(span))) {
    const provider = providers.get(providerKey(task.span));
    providerOfBlock.set(nameOf(task.span).block, provider);
    linkForward(provider, task);
  }
  // So does its expansion. Otherwise its instances would reach the queue a step ahead of every other resource.
  for (const task of tasks)
    if (kindOf(task.span) === "expand") linkForward(providerOfBlock.get(nameOf(task.span).block), task);
  return { ...schedule, tasks: inDependencyOrder(tasks) };
}

/** Under `-target`, a walk has only its targets and what they wait for. */
function neededBy(targets: string[], tasks: GraphTask[]): Set<TreeSpan> {
  const needed = new Set(tasks.filter(({ span }) => targets.some((target) => isWithin(nameOf(span).block, target))));
  for (const task of needed) for (const earlier of task.after) needed.add(earlier);
  return new Set([...needed].map(({ span }) => span));
}

/** Validation takes no notice of targets. */
const isTargeted = (run: RunTree, walk: WalkTree): boolean =>
  listOf(run.span, "terraform.targets").length > 0 && walk.name !== "validate";

/** The tasks of a changed walk that its targets no longer need. */
function untargeted(run: RunTree, walk: WalkTree, changed: Schedule): GraphTask[] {
  if (!isTargeted(run, walk)) return [];
  const targets = listOf(run.span, "terraform.targets");
  const [before, after] = [neededBy(targets, walk.schedule.tasks), neededBy(targets, changed.tasks)];
  return changed.tasks.filter(({ span }) => before.has(span) && !after.has(span));
}

/** How much sooner the run would have ended without some of its dependencies. */
export const savedIfRewiredUs = (run: RunTree, rewiring: Rewiring): number =>
  savedUs(run, (walk) => {
    const changed = rewired(walk.schedule, rewiring);
    for (const task of changed ? untargeted(run, walk, changed) : []) Object.assign(task, LEFT_OUT);
    return changed;
  });

/** The resources that are in a targeted run only through those dependencies. */
export const untargetedIfRewired = (run: RunTree, rewiring: Rewiring): TreeSpan[] =>
  run.walks.flatMap((walk) => {
    const changed = isTargeted(run, walk) && rewired(walk.schedule, rewiring);
    return changed ? untargeted(run, walk, changed).flatMap(({ span }) => (isResource(span) ? span : [])) : [];
  });
