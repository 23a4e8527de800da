import { mean } from "d3-array";
import TinyQueue from "tinyqueue";
import { lengthOf } from "../run/intervals.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import type { Schedule } from "./schedule.ts";
import type { GraphTask } from "./tasks.ts";

export interface ReplayOptions {
  parallelism: number;
  /** Draws the order of tasks that become ready together. Without it they go in the order in which they did. */
  random?: () => number;
  /** Time to add to the work of a vertex, or to take from it. */
  changesUs?: ReadonlyMap<TreeSpan, number>;
  /** A save of the state follows the first of these to end after each such time, and nothing can end meanwhile. */
  saves?: { after: ReadonlySet<GraphTask>; everyUs: number; us: number };
}

type Stage = "ready" | "to take turn" | "worked" | "to save" | "done";

// Tasks that become ready this close together race for a slot. The share keeps the race from adding to the length.
const MAX_RACE_US = 10_000;
const RACE_SHARE = 0.005;

/** What each task costs in one replay, by its index. */
function costsOf(tasks: GraphTask[], changesUs: ReplayOptions["changesUs"]) {
  const parallelUs = new Float64Array(tasks.length);
  const turnUs = new Float64Array(tasks.length);
  const serialUs = new Float64Array(tasks.length);
  tasks.forEach((task, index) => {
    const changeUs = changesUs?.get(task.span) ?? 0;
    if (task.turn) {
      // Most of its span was a wait for the others, so a change is to be taken in proportion.
      const scale = Math.max(0, 1 + changeUs / (lengthOf(task.span) || 1));
      parallelUs[index] = task.parallelUs * scale;
      turnUs[index] = task.turn.us * scale;
      serialUs[index] = task.serialUs * scale;
    } else {
      // A cut that is larger than the parallel work takes the rest from the serial work.
      serialUs[index] = Math.max(0, task.serialUs + Math.min(0, task.parallelUs + changeUs));
      parallelUs[index] = Math.max(0, task.parallelUs + changeUs);
    }
  });
  return { parallelUs, turnUs, serialUs };
}

/** How long the walk takes when its tasks queue for slots, first come first served, as Terraform's do. */
export function replay(
  { tasks, tailUs }: Pick<Schedule, "tasks" | "tailUs">,
  { parallelism, random, changesUs, saves }: ReplayOptions,
): number {
  // A task is its index here, in one queue at a time. An object for each would be most of a replay's cost.
  const { parallelUs, turnUs, serialUs } = costsOf(tasks, changesUs);
  const stages = tasks.map((): Stage => "ready");
  const waitingOn = tasks.map((task) => task.after.length);
  const atUs = new Float64Array(tasks.length);
  const startUs = new Float64Array(tasks.map((task) => task.startUs));
  const earliest = (a: number, b: number): number =>
    ((atUs[a] as number) - (atUs[b] as number) || (startUs[a] as number) - (startUs[b] as number) || a - b) < 0
      ? -1
      : 1;
  const events = new TinyQueue<number>([], earliest);
  const queue = new TinyQueue<number>([], earliest);
  const turnFreeUs = new Map<object | undefined, number>();
  let [nowUs, serialFreeUs, savingFreeUs, freeSlots] = [0, 0, 0, parallelism];
  let saveDueUs: number | undefined;

  const raceUs = random ? Math.min(MAX_RACE_US, (mean(tasks, (task) => task.parallelUs) ?? 0) * RACE_SHARE) : 0;
  const reach = ({ index }: GraphTask, stage: Stage, us: number) => {
    stages[index] = stage;
    atUs[index] = us;
    events.push(index);
  };
  const becomeReady = (task: GraphTask) => {
    const lateUs = random && task.takesSlot ? random() * (raceUs + 1) : 0;
    reach(task, "ready", nowUs + task.delayUs + lateUs);
  };
  const begin = (task: GraphTask) =>
    reach(task, task.turn ? "to take turn" : "worked", nowUs + (parallelUs[task.index] as number));
  const release = ({ index }: GraphTask) => {
    if (--(waitingOn[index] as number) === 0) becomeReady(tasks[index] as GraphTask);
  };

  function advance(index: number): void {
    const task = tasks[index] as GraphTask;
    const stage = stages[index];
    nowUs = atUs[index] as number;
    if (stage === "worked" && saves?.after.has(task)) {
      saveDueUs ??= nowUs + saves.everyUs;
      if (nowUs >= saveDueUs) [savingFreeUs, saveDueUs] = [nowUs + saves.us, nowUs + saves.us + saves.everyUs];
    }
    if (stage === "ready") {
      if (task.takesSlot) queue.push(index);
      else begin(task);
    } else if (stage === "to take turn") {
      const freeUs = Math.max(nowUs, turnFreeUs.get(task.turn?.limit) ?? 0) + (turnUs[index] as number);
      turnFreeUs.set(task.turn?.limit, freeUs);
      reach(task, "worked", freeUs);
    } else if (stage === "worked" && (serialUs[index] as number) > 0) {
      serialFreeUs = Math.max(nowUs, serialFreeUs) + (serialUs[index] as number);
      reach(task, "to save", serialFreeUs);
    } else if (stage !== "done" && (task.savingUs > 0 || (saves && nowUs < savingFreeUs))) {
      savingFreeUs = Math.max(nowUs, savingFreeUs) + task.savingUs;
      reach(task, "done", savingFreeUs);
    } else {
      if (task.takesSlot) freeSlots++;
      task.next.forEach(release);
    }
    for (; freeSlots > 0 && queue.length > 0; freeSlots--) begin(tasks[queue.pop() as number] as GraphTask);
  }

  tasks.filter((task) => task.after.length === 0).forEach(becomeReady);
  while (events.length > 0) advance(events.pop() as number);
  return nowUs + tailUs;
}
