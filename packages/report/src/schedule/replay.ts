import TinyQueue from "tinyqueue";
import type { TreeSpan } from "../run/span-tree.ts";
import type { Schedule } from "./schedule.ts";
import type { Task } from "./tasks.ts";

export interface ReplayOptions {
  parallelism: number;
  /** Draws the order of tasks that become ready together. Without it they go in the order in which they did. */
  random?: () => number;
  /** Time to add to the work of a vertex, or to take from it. */
  changesUs?: ReadonlyMap<TreeSpan, number>;
}

interface Entry {
  task: Task;
  atUs: number;
}

type Stage = "ready" | "worked" | "done";

/** About how long Terraform takes to wake a vertex on a busy machine. */
const RACE_US = 20_000;

const earliest = (a: Entry, b: Entry): number =>
  a.atUs - b.atUs || a.task.startUs - b.task.startUs || a.task.index - b.task.index;

/** How long the walk takes when its tasks queue for slots, first come first served, as Terraform's do. */
export function replay({ tasks, tailUs }: Schedule, { parallelism, random, changesUs }: ReplayOptions): number {
  const events = new TinyQueue<Entry & { stage: Stage }>([], earliest);
  const queue = new TinyQueue<Entry>([], earliest);
  const waitingOn = tasks.map((task) => task.after.length);
  let [nowUs, serialFreeUs, freeSlots] = [0, 0, parallelism];

  const becomeReady = (task: Task) => {
    // A short delay is the race itself, so it is drawn again with the same mean.
    const racedUs = random && task.takesSlot ? Math.min(task.delayUs, RACE_US) : 0;
    const drawnUs = random && task.takesSlot ? random() * (2 * racedUs + 1) : 0;
    events.push({ task, atUs: nowUs + task.delayUs - racedUs + drawnUs, stage: "ready" });
  };
  const workOf = (task: Task) => {
    const workUs = task.parallelUs + (changesUs?.get(task.span) ?? 0);
    // A cut that is larger than the parallel work takes the rest from the serial work.
    return { parallelUs: Math.max(0, workUs), serialUs: Math.max(0, task.serialUs + Math.min(0, workUs)) };
  };
  const begin = (task: Task) => events.push({ task, atUs: nowUs + workOf(task).parallelUs, stage: "worked" });

  for (const task of tasks) if (task.after.length === 0) becomeReady(task);
  for (let event = events.pop(); event; event = events.pop()) {
    const { task, stage } = event;
    nowUs = event.atUs;
    const { serialUs } = workOf(task);
    if (stage === "ready") {
      if (task.takesSlot) queue.push({ task, atUs: nowUs });
      else begin(task);
    } else if (stage === "worked" && serialUs > 0) {
      serialFreeUs = Math.max(nowUs, serialFreeUs) + serialUs;
      events.push({ task, atUs: serialFreeUs, stage: "done" });
    } else {
      if (task.takesSlot) freeSlots++;
      for (const later of task.next) {
        waitingOn[later.index] = (waitingOn[later.index] as number) - 1;
        if (waitingOn[later.index] === 0) becomeReady(later);
      }
    }
    for (; freeSlots > 0 && queue.length > 0; freeSlots--) begin((queue.pop() as Entry).task);
  }
  return nowUs + tailUs;
}
