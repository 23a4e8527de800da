// What each change of an apply cost, apart from its waits for the others, for estimating later applies.
import { changesResources } from "@tfwalk/model";
import { clip } from "@tfwalk/model/phrase";
import { groups, mean, median, rollup, sort } from "d3-array";
import { lengthOf, toMs } from "../run/intervals.ts";
import { type RunTree, stepsOf } from "../run/run-tree.ts";
import { addressOf, isResource, kindOf, nameOf, oneOf, outcomeOf, textOf } from "../run/span-tree.ts";
import { type GraphTask, workUsOf } from "../schedule/tasks.ts";
import type { AppliedChanges, ChangeTime } from "./profile-types.ts";

const MAX_CHANGES = 500;
const MAX_CHARACTERS = 40_000;
const MAX_STARTS = 20;

const actionOf = ({ span }: GraphTask): string => textOf(span, "terraform.action") ?? "";
const kindKey = (task: GraphTask): string => `${nameOf(task.span).resourceType} ${actionOf(task)}`;

/** `turnUs` is absent where it met no limit on concurrency that is beyond doubt. */
function timeOf(task: GraphTask, turnUs: number | undefined, savesEach: boolean): ChangeTime {
  const { span, serialUs, savingUs } = task;
  const parallelUs = Math.max(0, task.turn && turnUs === undefined ? lengthOf(span) - serialUs : task.parallelUs);
  return {
    address: clip(addressOf(span)),
    action: actionOf(task),
    ms: toMs(parallelUs),
    ownMs: toMs(serialUs + (savesEach ? savingUs : 0)) || undefined,
    turnMs: turnUs && toMs(turnUs),
    waitMs: toMs(Math.max(0, lengthOf(span) - parallelUs - serialUs - (turnUs ?? 0))) || undefined,
  };
}

export function changesOf(run: RunTree): AppliedChanges | undefined {
  const schedules = run.walks.flatMap(({ name, schedule }) => (changesResources(name) ? schedule : []));
  const tasks = schedules.flatMap((schedule) => schedule.tasks).filter(({ span }) => outcomeOf(span) === "ok");
  const done = tasks.filter((task) => isResource(task.span) && actionOf(task) && !oneOf(task.span));
  if (done.length === 0 || run.overlaps) return undefined;
  // One of each block comes first, and then a share of the rest that is spread evenly over each.
  const ranked = groups(done, (task) => `${nameOf(task.span).block} ${actionOf(task)}`).flatMap(([, alike]) =>
    alike.map((task, at) => ({ task, share: (at * 0.618) % 1 })),
  );
  const sure = new Set<unknown>(schedules.flatMap(({ limits }) => limits.filter(({ doubtful }) => !doubtful)));
  const tookTurn = ({ turn }: GraphTask) => sure.has(turn?.limit);
  // Which of them came first to a limit is chance.
  const turnsUs = rollup(done.filter(tookTurn), (alike) => mean(alike, ({ turn }) => turn?.us), kindKey);
  const saves = stepsOf(run, "state_save");
  // Older versions write a local state after each change. Otherwise it is chance which change a save follows.
  const savesEach = saves.length > done.length && done.length > 2;
  let characters = 0;
  const times = sort(
    ranked,
    ({ share }) => share,
    ({ task }) => -workUsOf(task),
  )
    .slice(0, MAX_CHANGES)
    .map(({ task }) => timeOf(task, tookTurn(task) ? turnsUs.get(kindKey(task)) : undefined, savesEach))
    .filter(({ address }) => {
      characters += address.length;
      return characters <= MAX_CHARACTERS;
    });
  const providers = new Set(tasks.flatMap(({ span }) => (kindOf(span) === "provider" ? span : [])));
  const starts = sort(providers, (span) => -lengthOf(span))
    .slice(0, MAX_STARTS)
    .map((span) => ({ name: clip(span.name), ms: toMs(lengthOf(span)) }));
  const saveUs = median(saves, lengthOf);
  return { times, saveMs: saveUs === undefined ? undefined : toMs(saveUs), starts };
}
