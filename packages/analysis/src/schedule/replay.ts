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

/** A task on its way through one replay. It is in one queue at a time. */
interface Entry {
  task: GraphTask;
  stage: Stage;
  atUs: number;
  waitingOn: number;
  parallelUs: number;
  turnUs: number;
  serialUs: number;
}

// Tasks that become ready this close together race for a slot. The share keeps the race from adding to the length.
const MAX_RACE_US = 10_000;
const RACE_SHARE = 0.005;

const earliest = (a: Entry, b: Entry): number =>
  a.atUs - b.atUs || a.task.startUs - b.task.startUs || a.task.index - b.task.index;

function entryOf(task: GraphTask, changeUs = 0): Entry {
  let { parallelUs, serialUs } = task;
  let turnUs = 0;
  if (task.turn) {
    // Most of its span was a wait for the others, so a change is to be taken in proportion.
    const scale = Math.max(0, 1 + changeUs / (lengthOf(task.span) || 1));
    [parallelUs, turnUs, serialUs] = [parallelUs * scale, task.turn.us * scale, serialUs * scale];
  } else {
    // A cut that is larger than the parallel work takes the rest from the serial work.
    serialUs = Math.max(0, serialUs + Math.min(0, parallelUs + changeUs));
    parallelUs = Math.max(0, parallelUs + changeUs);
  }
  return { task, stage: "ready", atUs: Number.NaN, waitingOn: task.after.length, parallelUs, turnUs, serialUs };
}

/** How long the walk takes when its tasks queue for slots, first come first served, as Terraform's do. */
export function replay(
  { tasks, tailUs }: Pick<Schedule, "tasks" | "tailUs">,
  { parallelism, random, changesUs, saves }: ReplayOptions,
): number {
  const events = new TinyQueue<Entry>([], earliest);
  const queue = new TinyQueue<Entry>([], earliest);
  const entries = tasks.map((task) => entryOf(task, changesUs?.get(task.span)));
  const turnFreeUs = new Map<object | undefined, number>();
  let [nowUs, serialFreeUs, savingFreeUs, freeSlots] = [0, 0, 0, parallelism];
  let saveDueUs: number | undefined;

  const raceUs = random ? Math.min(MAX_RACE_US, (mean(tasks, (task) => task.parallelUs) ?? 0) * RACE_SHARE) : 0;
  const reach = (entry: Entry, stage: Stage, atUs: number) => {
    entry.stage = stage;
    entry.atUs = atUs;
    events.push(entry);
  };
  const becomeReady = (entry: Entry) => {
    const lateUs = random && entry.task.takesSlot ? random() * (raceUs + 1) : 0;
    reach(entry, "ready", nowUs + entry.task.delayUs + lateUs);
  };
  const begin = (entry: Entry) => reach(entry, entry.task.turn ? "to take turn" : "worked", nowUs + entry.parallelUs);

  for (const entry of entries) if (entry.waitingOn === 0) becomeReady(entry);
  for (let entry = events.pop(); entry; entry = events.pop()) {
    const { task, stage } = entry;
    nowUs = entry.atUs;
    if (stage === "worked" && saves?.after.has(task)) {
      saveDueUs ??= nowUs + saves.everyUs;
      if (nowUs >= saveDueUs) [savingFreeUs, saveDueUs] = [nowUs + saves.us, nowUs + saves.us + saves.everyUs];
    }
    if (stage === "ready") {
      if (task.takesSlot) queue.push(entry);
      else begin(entry);
    } else if (stage === "to take turn") {
      const atUs = Math.max(nowUs, turnFreeUs.get(task.turn?.limit) ?? 0) + entry.turnUs;
      turnFreeUs.set(task.turn?.limit, atUs);
      reach(entry, "worked", atUs);
    } else if (stage === "worked" && entry.serialUs > 0) {
      serialFreeUs = Math.max(nowUs, serialFreeUs) + entry.serialUs;
      reach(entry, "to save", serialFreeUs);
    } else if (stage !== "done" && (task.savingUs > 0 || (saves && nowUs < savingFreeUs))) {
      savingFreeUs = Math.max(nowUs, savingFreeUs) + task.savingUs;
      reach(entry, "done", savingFreeUs);
    } else {
      if (task.takesSlot) freeSlots++;
      for (const { index } of task.next) {
        const later = entries[index] as Entry;
        if (--later.waitingOn === 0) becomeReady(later);
      }
    }
    for (; freeSlots > 0 && queue.length > 0; freeSlots--) begin(queue.pop() as Entry);
  }
  return nowUs + tailUs;
}
