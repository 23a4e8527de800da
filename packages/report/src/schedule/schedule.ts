import { bisector, max, sort } from "d3-array";
import TinyQueue from "tinyqueue";
import { lengthOf } from "../run/intervals.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import { separateOwnWork } from "./own-work.ts";
import { buildTasks, inDependencyOrder, link, type Task } from "./tasks.ts";

/** A walk's graph with what each task cost, apart from its wait for a slot. */
export interface Schedule {
  tasks: Task[];
  /** The log gave no edges, so each task is taken to have waited on the last one to end before it began. */
  orderInferred: boolean;
  parallelism: number;
  measuredUs: number;
  /** From the end of the last task to the end of the walk. */
  tailUs: number;
}

/** Longer than the scheduler's own lag. An expansion that began this late was waiting for a slot. */
const QUEUED_US = 50_000;
/** A task that stood idle this long beside a free slot was waiting on something that the log does not name. */
const IDLE_US = 1_000_000;
const PROMPTLY_US = 100_000;

/** `exact` is whether the log tells to the millisecond when vertices and calls began and ended. */
export function buildSchedule(walk: TreeSpan, spans: TreeSpan[], parallelism: number, exact: boolean): Schedule {
  const vertices = spans.filter((span) => span.type === "vertex");
  const orderInferred = vertices.length > 1 && vertices.every((span) => span.after.length === 0);
  let tasks = inDependencyOrder(buildTasks(walk, vertices));
  chargeWaits(walk, tasks, parallelism);

  const unexplained = tasks.filter((task) => (orderInferred ? lengthOf(task) > 0 : task.delayUs > IDLE_US));
  if (unexplained.length > 0) {
    const byEnd = sort(tasks.filter(lengthOf), (task) => task.endUs);
    const endedBy = bisector((task: Task) => task.endUs).right;
    for (const task of unexplained) {
      const earlier = byEnd[endedBy(byEnd, task.startUs) - 1];
      if (earlier && (orderInferred || task.startUs - earlier.endUs < PROMPTLY_US)) link(earlier, task);
    }
    tasks = inDependencyOrder(tasks);
    chargeWaits(walk, tasks, parallelism);
  }
  if (exact) separateOwnWork(tasks, spans);
  const tailUs = walk.endUs - (max(tasks, (task) => task.endUs) ?? walk.startUs);
  return { tasks, orderInferred, parallelism, measuredUs: lengthOf(walk), tailUs };
}

/** Hands the slots out again as the run did, to tell a wait for a slot from any other wait. */
function chargeWaits(walk: TreeSpan, tasks: Task[], parallelism: number): void {
  const freedAt = new TinyQueue<number>();
  for (const task of sort(tasks, (each) => each.startUs)) {
    const readyUs = Math.min(task.startUs, max(task.after, (earlier) => earlier.endUs) ?? walk.startUs);
    const beginsParent = task.startUs === task.span.startUs && task.span.children.length > 0;
    task.takesSlot ||= beginsParent && task.startUs - readyUs > QUEUED_US;
    const freeUs = task.takesSlot && freedAt.length >= parallelism ? (freedAt.pop() as number) : 0;
    if (task.takesSlot) freedAt.push(Math.max(freeUs, task.endUs));
    // One that queued held its slot from the moment that it was freed, a little before its first line.
    const heldFromUs = freeUs > readyUs ? Math.min(freeUs, task.startUs) : task.startUs;
    const idle = task.startUs - heldFromUs > IDLE_US;
    task.parallelUs = idle ? lengthOf(task) : task.endUs - heldFromUs;
    task.delayUs = idle || freeUs <= readyUs ? task.startUs - readyUs : 0;
  }
}
