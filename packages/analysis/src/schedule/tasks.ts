import { changesResources, releasedUs } from "@tfwalk/model";
import { sort } from "d3-array";
import type { Interval } from "../run/intervals.ts";
import { nameOf, outcomeOf, type TreeSpan, textOf } from "../run/span-tree.ts";

/** A node of a walk's graph. A vertex with a subgraph is two: one before its children, and one after. */
export interface GraphTask extends Interval {
  span: TreeSpan;
  /** Its place in the walk's tasks, which is after every task that it waited on. */
  index: number;
  after: GraphTask[];
  next: GraphTask[];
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
  after: [],
  next: [],
  delayUs: 0,
  parallelUs: 0,
  serialUs: 0,
  savingUs: 0,
});

export function link(earlier: GraphTask | undefined, later: GraphTask | undefined): void {
  if (!earlier || !later || earlier === later) return;
  earlier.next.push(later);
  later.after.push(earlier);
}

export function buildTasks(walk: TreeSpan, vertices: TreeSpan[]): GraphTask[] {
  const first = new Map<TreeSpan | undefined, GraphTask>();
  const last = new Map<TreeSpan | undefined, GraphTask>();
  // In a plan, a block expands without a slot. In an apply it queues like any other vertex.
  const expansionTakesSlot = changesResources(textOf(walk, "terraform.walk"));
  for (const span of vertices) {
    if (span.children.some((child) => child.type === "vertex")) {
      first.set(span, newTask(span, span.startUs, span.startUs, expansionTakesSlot));
      last.set(span, newTask(span, span.endUs, span.endUs, false));
    } else {
      const takesSlot = nameOf(span).role !== "root" && outcomeOf(span) !== "skipped";
      const task = newTask(span, span.startUs, releasedUs(span), takesSlot);
      first.set(span, task);
      last.set(span, task);
    }
  }
  for (const span of vertices) {
    for (const earlier of span.after) link(last.get(earlier), first.get(span));
    link(first.get(span.parent), first.get(span));
    link(last.get(span), last.get(span.parent));
  }
  return [...new Set([...first.values(), ...last.values()])];
}

/** Names repeat within a walk, so a damaged log can give a cycle. It is broken at the task that began first. */
export function inDependencyOrder(tasks: GraphTask[]): GraphTask[] {
  const waiting = new Map(tasks.map((task) => [task, task.after.length]));
  const ordered: GraphTask[] = [];
  for (const task of tasks) task.index = -1;
  const place = (task: GraphTask) => {
    if (task.index < 0) task.index = ordered.push(task) - 1;
  };
  let done = 0;
  const byStart = sort(tasks, (task) => task.startUs);
  for (const seed of [...byStart.filter((task) => task.after.length === 0), ...byStart]) {
    place(seed);
    for (; done < ordered.length; done++) {
      for (const later of (ordered[done] as GraphTask).next) {
        const left = (waiting.get(later) as number) - 1;
        waiting.set(later, left);
        if (left === 0) place(later);
      }
    }
  }
  for (const task of ordered) {
    task.after = task.after.filter((earlier) => earlier.index < task.index);
    task.next = task.next.filter((later) => later.index > task.index);
  }
  return ordered;
}
