import { changesResources, releasedUs } from "@tfwalk/model";
import { appended, NONE } from "../run/appended.ts";
import { byStart, type Interval } from "../run/intervals.ts";
import { nameOf, outcomeOf, type TreeSpan, textOf } from "../run/span-tree.ts";

/** A node of a walk's graph. A vertex with a subgraph is two: one before its children, and one after. */
export interface GraphTask extends Interval {
  span: TreeSpan;
  /** Its place in the walk's tasks, which is after every task that it waited on. */
  index: number;
  after: readonly GraphTask[];
  next: readonly GraphTask[];
  takesSlot: boolean;
  /** A wait that no setting shortens: it was ready, and a slot was free. */
  delayUs: number;
  /** Work that overlaps freely with that of other tasks. */
  parallelUs: number;
  /** Terraform's own work, which tasks do one at a time. */
  serialUs: number;
  /** Saving the state afterwards, which tasks also do one at a time. */
  savingUs: number;
  /** Its share of the time at something else that admits only so many. */
  turn?: { limit: object; us: number };
}

/** What it costs, without its waits for other tasks. */
export const workUsOf = ({ parallelUs, serialUs, turn }: GraphTask): number => parallelUs + serialUs + (turn?.us ?? 0);

export const newTask = (span: TreeSpan, startUs: number, endUs: number, takesSlot: boolean): GraphTask => ({
  span,
  startUs,
  endUs,
  takesSlot,
  index: -1,
  after: NONE,
  next: NONE,
  delayUs: 0,
  parallelUs: 0,
  serialUs: 0,
  savingUs: 0,
  turn: undefined,
});

export function link(earlier: GraphTask | undefined, later: GraphTask | undefined): void {
  if (!earlier || !later || earlier === later) return;
  earlier.next = appended(earlier.next, later);
  later.after = appended(later.after, earlier);
}

export function buildTasks(walk: TreeSpan, vertices: TreeSpan[]): GraphTask[] {
  const first = new Map<TreeSpan | undefined, GraphTask>();
  const closing = new Map<TreeSpan | undefined, GraphTask>();
  const last = (span?: TreeSpan) => closing.get(span) ?? first.get(span);
  // In a plan, a block expands without a slot. In an apply it queues like any other vertex.
  const expansionTakesSlot = changesResources(textOf(walk, "terraform.walk"));
  for (const span of vertices) {
    if (span.children.some((child) => child.type === "vertex")) {
      first.set(span, newTask(span, span.startUs, span.startUs, expansionTakesSlot));
      closing.set(span, newTask(span, span.endUs, span.endUs, false));
    } else {
      const takesSlot = nameOf(span).role !== "root" && outcomeOf(span) !== "skipped";
      first.set(span, newTask(span, span.startUs, releasedUs(span), takesSlot));
    }
  }
  for (const span of vertices) {
    const task = first.get(span);
    for (const earlier of span.after) link(last(earlier), task);
    link(first.get(span.parent), task);
    link(last(span), last(span.parent));
  }
  return [...first.values(), ...closing.values()];
}

/** Names repeat within a walk, so a damaged log can give a cycle. It is broken at the task that began first. */
export function inDependencyOrder(tasks: GraphTask[]): GraphTask[] {
  const ordered: GraphTask[] = [];
  for (const [at, task] of tasks.entries()) task.index = at;
  const waitingOn = tasks.map((task) => task.after.length);
  const isPlaced = tasks.map(() => false);
  const place = (task: GraphTask) => {
    if (!isPlaced[task.index]) ordered.push(task);
    isPlaced[task.index] = true;
  };
  let done = 0;
  const placeFrom = (seeds: GraphTask[]) => {
    for (const seed of seeds.sort(byStart)) {
      place(seed);
      for (; done < ordered.length; done++)
        for (const later of (ordered[done] as GraphTask).next)
          if (--(waitingOn[later.index] as number) === 0) place(later);
    }
  };
  placeFrom(tasks.filter((task) => task.after.length === 0));
  const inCycles = tasks.filter(({ index }) => !isPlaced[index]);
  placeFrom(inCycles);
  for (const [at, task] of ordered.entries()) task.index = at;
  if (inCycles.length === 0) return ordered;
  for (const task of ordered) {
    task.after = task.after.filter((earlier) => earlier.index < task.index);
    task.next = task.next.filter((later) => later.index > task.index);
  }
  return ordered;
}
