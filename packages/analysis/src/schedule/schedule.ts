import type { SpanEvent } from "@tfwalk/model";
import { bisector, max, mean } from "d3-array";
import TinyQueue from "tinyqueue";
import { byEnd, byStart, lengthOf } from "../run/intervals.ts";
import { isWorker, type TreeSpan } from "../run/span-tree.ts";
import { type ConcurrencyLimit, separateTurns } from "./concurrency.ts";
import { separateOwnWork } from "./own-work.ts";
import { buildTasks, type GraphTask, inDependencyOrder, link } from "./tasks.ts";

/** A walk's graph with what each task cost, apart from its wait for a slot. */
export interface Schedule {
  tasks: GraphTask[];
  /** The log gave no edges, so each task is taken to have waited on the last one to end before it began. */
  orderInferred: boolean;
  parallelism: number;
  measuredUs: number;
  /** From the end of the last task to the end of the walk. */
  tailUs: number;
  limits: ConcurrencyLimit[];
}

/** Terraform wakes a vertex within this. An expansion that began later was waiting for a slot. */
const LAG_US = 50_000;
/** A task that stood idle this long beside a free slot was waiting on something that the log does not name. */
const IDLE_US = 1_000_000;
const PROMPTLY_US = 100_000;

export function buildSchedule(
  walk: TreeSpan,
  spans: TreeSpan[],
  vertices: TreeSpan[],
  {
    parallelism,
    coarse,
    traced,
    lockWaits,
  }: { parallelism: number; coarse: boolean; traced: boolean; lockWaits: SpanEvent[] },
): Schedule {
  const orderInferred = vertices.length > 1 && vertices.every((span) => span.after.length === 0);
  let tasks = inDependencyOrder(buildTasks(walk, spans, vertices));
  chargeWaits(walk, tasks, parallelism);

  const unexplained = tasks.filter((task) => (orderInferred ? lengthOf(task) > 0 : task.delayUs > IDLE_US));
  if (unexplained.length > 0) {
    const ended = tasks.filter(lengthOf).sort(byEnd);
    const endedBy = bisector((task: GraphTask) => task.endUs).right;
    for (const task of unexplained) {
      const earlier = ended[endedBy(ended, task.startUs) - 1];
      if (earlier && (orderInferred || task.startUs - earlier.endUs < PROMPTLY_US)) link(earlier, task);
    }
    tasks = inDependencyOrder(tasks);
    chargeWaits(walk, tasks, parallelism);
  }
  separateSaving(tasks);
  if (traced && !coarse) separateOwnWork(tasks, spans);
  const limits = separateTurns(tasks, spans, lockWaits, coarse);
  evenOutLags(tasks);
  const tailUs = walk.endUs - (max(tasks, (task) => task.endUs) ?? walk.startUs);
  return { tasks, orderInferred, parallelism, measuredUs: lengthOf(walk), tailUs, limits };
}

/** Of the time for which a resource kept its slot after its work, only its own turn at saving is its cost. */
function separateSaving(tasks: GraphTask[]): void {
  let freeUs = 0;
  for (const task of tasks.filter(({ span, endUs }) => endUs > span.endUs).sort(byEnd)) {
    task.savingUs = task.endUs - Math.max(task.span.endUs, freeUs);
    task.parallelUs -= task.endUs - task.span.endUs;
    freeUs = task.endUs;
  }
}

/** A variable or an expansion that lagged by chance would otherwise lose the race for a slot in every replay. */
function evenOutLags(tasks: GraphTask[]): void {
  const quick = tasks.filter((task) => task.takesSlot && !isWorker(task.span) && task.parallelUs < LAG_US * 4);
  const usualUs = mean(quick, (task) => task.parallelUs) ?? 0;
  for (const task of quick) task.parallelUs = usualUs;
}

const lastToEnd = (a: GraphTask, b: GraphTask): GraphTask => (b.endUs > a.endUs ? b : a);

/** Hands the slots out again as the run did, to tell a wait for a slot from any other wait. */
function chargeWaits(walk: TreeSpan, tasks: GraphTask[], parallelism: number): void {
  const freedAt = new TinyQueue<number>();
  const sharedDelaysUs = new Map<number, number>();
  tasks.toSorted(byStart).forEach((task) => {
    const readyUs = Math.min(task.startUs, task.after.length > 0 ? task.after.reduce(lastToEnd).endUs : walk.startUs);
    const beginsParent = task.startUs === task.span.startUs && task.span.children.length > 0;
    task.takesSlot ||= beginsParent && task.startUs - readyUs > LAG_US;
    const freeUs = task.takesSlot && freedAt.length >= parallelism ? (freedAt.pop() as number) : 0;
    if (task.takesSlot) freedAt.push(Math.max(freeUs, task.endUs));

    // Only the first of those that became ready together shows how long they took to wake, so its delay is theirs.
    // A mere lag counts as work: kept as a delay, it would send those that were first to the back of a replayed queue.
    const idleUs = Math.max(0, task.startUs - Math.max(readyUs, freeUs));
    if (!sharedDelaysUs.has(readyUs)) sharedDelaysUs.set(readyUs, idleUs > LAG_US ? idleUs : 0);
    task.delayUs = idleUs > IDLE_US ? task.startUs - readyUs : (sharedDelaysUs.get(readyUs) as number);
    task.parallelUs = task.endUs - Math.min(task.startUs, Math.max(readyUs + task.delayUs, freeUs));
  });
}
