import { max, sort } from "d3-array";
import TinyQueue from "tinyqueue";
import { lengthOf } from "../run/intervals.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import { separateOwnWork } from "./own-work.ts";
import { buildTasks, type Task, type TaskGraph } from "./tasks.ts";

/** A walk's graph with what each task cost, apart from its wait for a slot. */
export interface Schedule extends TaskGraph {
  parallelism: number;
  measuredUs: number;
  /** From the end of the last task to the end of the walk. */
  tailUs: number;
}

/** Longer than the scheduler's own lag. An expansion that began this late was waiting for a slot. */
const QUEUED_US = 50_000;

export function buildSchedule(
  walk: TreeSpan,
  spans: TreeSpan[],
  { parallelism, coarse }: { parallelism: number; coarse: boolean },
): Schedule {
  const graph = buildTasks(walk, spans);
  for (const task of graph.tasks) {
    task.readyUs = Math.min(task.startUs, max(task.after, (earlier) => earlier.endUs) ?? walk.startUs);
    if (task.startUs === task.span.startUs && task.startUs - task.readyUs > QUEUED_US) {
      task.takesSlot ||= task.span.children.length > 0;
    }
  }
  chargeWaits(graph.tasks, parallelism);
  if (!coarse) separateOwnWork(graph.tasks, spans);
  const tailUs = walk.endUs - (max(graph.tasks, (task) => task.endUs) ?? walk.startUs);
  return { ...graph, parallelism, measuredUs: lengthOf(walk), tailUs };
}

/** Hands the slots out again as the run did, to tell a wait for a slot from any other wait. */
function chargeWaits(tasks: Task[], parallelism: number): void {
  const freedAt = new TinyQueue<number>();
  for (const task of sort(tasks, (each) => each.startUs)) {
    const freeUs = task.takesSlot && freedAt.length >= parallelism ? (freedAt.pop() as number) : 0;
    if (task.takesSlot) freedAt.push(Math.max(freeUs, task.endUs));
    if (freeUs > task.readyUs) {
      // It held the slot from the moment that it was freed, a little before its first line.
      task.parallelUs = task.endUs - Math.min(freeUs, task.startUs);
    } else {
      task.delayUs = task.startUs - task.readyUs;
      task.parallelUs = lengthOf(task);
    }
  }
}
