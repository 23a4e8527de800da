// What each change of an apply cost, apart from its waits for the others, for estimating later applies.
import { changesResources } from "@tfwalk/model";
import { clip } from "@tfwalk/model/phrase";
import { groups, mean, median, rollup, sort } from "d3-array";
import { lengthOf, toMs } from "../run/intervals.ts";
import { type RunTree, stepsOf } from "../run/run-tree.ts";
import { addressOf, isResource, nameOf, oneOf, outcomeOf, textOf } from "../run/span-tree.ts";
import { workUsOf } from "../schedule/tasks.ts";
import type { AppliedChanges, ChangeTime } from "./profile-types.ts";

const MAX_CHANGES = 500;
const MAX_CHARACTERS = 40_000;

export function changesOf(run: RunTree): AppliedChanges | undefined {
  const tasks = run.walks.flatMap(({ name, schedule }) => (changesResources(name) ? schedule.tasks : []));
  const done = tasks.filter(
    ({ span }) => isResource(span) && outcomeOf(span) === "ok" && textOf(span, "terraform.action") && !oneOf(span),
  );
  if (done.length === 0 || run.overlaps) return undefined;
  // One of each block comes first, and then a share of the rest that is spread evenly over each.
  const ranked = groups(done, ({ span }) => `${nameOf(span).block} ${textOf(span, "terraform.action")}`).flatMap(
    ([, alike]) => alike.map((task, at) => ({ task, share: (at * 0.618) % 1 })),
  );
  // Which of them came first to a limit is chance.
  const turnsUs = rollup(
    done,
    (alike) => mean(alike, ({ turn }) => turn?.us),
    ({ turn }) => turn?.limit,
  );
  let characters = 0;
  const times = sort(
    ranked,
    ({ share }) => share,
    ({ task }) => -workUsOf(task),
  )
    .slice(0, MAX_CHANGES)
    .map(
      ({ task, task: { span, parallelUs, serialUs, turn } }): ChangeTime => ({
        address: clip(addressOf(span)),
        action: textOf(span, "terraform.action") ?? "",
        ms: toMs(Math.max(0, parallelUs)),
        ownMs: toMs(serialUs) || undefined,
        turnMs: turn && toMs(turnsUs.get(turn.limit) ?? 0),
        waitMs: turn && toMs(Math.max(0, lengthOf(task) - workUsOf(task))),
      }),
    )
    .filter(({ address }) => {
      characters += address.length;
      return characters <= MAX_CHARACTERS;
    });
  const saveUs = median(stepsOf(run, "state_save"), lengthOf);
  return { times, saveMs: saveUs === undefined ? undefined : toMs(saveUs) };
}
