import { changesResources, releasedUs } from "@tfwalk/model";
import { appended, NONE } from "../run/appended.ts";
import { byStart, type Interval } from "../run/intervals.ts";
import { SpanMap } from "../run/span-map.ts";
import { holdsVertices, nameOf, outcomeOf, type TreeSpan, textOf } from "../run/span-tree.ts";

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

/** No small integer to V8, which would otherwise rebuild every task when the first of them is given a fraction. */
const NO_TIME = -0;

export const newTask = (span: TreeSpan, startUs: number, endUs: number, takesSlot: boolean): GraphTask => ({
  span,
  startUs,
  endUs,
  takesSlot,
  index: -1,
  after: NONE,
  next: NONE,
  delayUs: 0,
  parallelUs: NO_TIME,
  serialUs: NO_TIME,
  savingUs: NO_TIME,
  turn: undefined,
});

export function link(earlier: GraphTask | undefined, later: GraphTask | undefined): void {
  if (!earlier || !later || earlier === later) return;
  earlier.next = appended(earlier.next, later);
  later.after = appended(later.after, earlier);
}

export function buildTasks(walk: TreeSpan, spans: TreeSpan[], vertices: TreeSpan[]): GraphTask[] {
  const [first, last] = [new SpanMap<GraphTask>(walk, spans), new SpanMap<GraphTask>(walk, spans)];
  const closing: GraphTask[] = [];
  // In a plan, a block expands without a slot. In an apply it queues like any other vertex.
  const expansionTakesSlot = changesResources(textOf(walk, "terraform.walk"));
  const opening = vertices.map((span) => {
    const expands = holdsVertices(span);
    const task = expands
      ? newTask(span, span.startUs, span.startUs, expansionTakesSlot)
      : newTask(span, span.startUs, releasedUs(span), nameOf(span).role !== "root" && outcomeOf(span) !== "skipped");
    const end = expands ? newTask(span, span.endUs, span.endUs, false) : task;
    if (expands) closing.push(end);
    first.set(span, task);
    last.set(span, end);
    return task;
  });
  opening.forEach((task) => {
    const { span } = task;
    for (const earlier of span.after) link(last.get(earlier), task);
    link(first.get(span.parent), task);
    link(last.get(span), last.get(span.parent));
  });
  return opening.concat(closing);
}

function number(task: GraphTask, index: number): void {
  task.index = index;
}

/** Names repeat within a walk, so a damaged log can give a cycle. It is broken at the task that began first. */
export function inDependencyOrder(tasks: GraphTask[]): GraphTask[] {
  const ordered: GraphTask[] = [];
  tasks.forEach(number);
  const waitingOn = tasks.map((task) => task.after.length);
  const isPlaced = tasks.map(() => false);
  const place = (task: GraphTask) => {
    if (!isPlaced[task.index]) ordered.push(task);
    isPlaced[task.index] = true;
  };
  const release = (later: GraphTask) => {
    if (--(waitingOn[later.index] as number) === 0) place(later);
  };
  let done = 0;
  const placeFrom = (seeds: GraphTask[]) => {
    for (const seed of seeds.sort(byStart)) {
      place(seed);
      while (done < ordered.length) ordered[done++]?.next.forEach(release);
    }
  };
  placeFrom(tasks.filter((task) => task.after.length === 0));
  const inCycles = tasks.filter(({ index }) => !isPlaced[index]);
  placeFrom(inCycles);
  ordered.forEach(number);
  if (inCycles.length === 0) return ordered;
  for (const task of ordered) {
    task.after = task.after.filter((earlier) => earlier.index < task.index);
    task.next = task.next.filter((later) => later.index > task.index);
  }
  return ordered;
}
