// What history expects of a project's next run, as a table that its tracer can judge by.

import { usualOf } from "@tfwalk/analysis/trends/usual";
import { keysOfAlike } from "@tfwalk/log/vocabulary";
import { type Expected, REFRESH, type UsualBasis } from "@tfwalk/model/expected";
import { sort } from "d3-array";
import type { History } from "../history/index.ts";
import type { Whose } from "./expectations.ts";
import { pastTimesFor } from "./past-times.ts";

const PLANS = 10;
const MAX_CHARACTERS = 64 * 1024;
/** Past the limit, those stay that stand for most others. */
const KEPT_FIRST: UsualBasis[] = ["project", "all", "block", "resource"];

type Entry = { key: string; basis: UsualBasis; ms: number };

async function refreshTimes(history: History, { project, owner }: Whose): Promise<Entry[]> {
  if (project === undefined) return [];
  const plans = await history.listRuns({ project, command: "plan" }, { limit: PLANS });
  const own = plans.filter((run) => run.project === project && run.owner === owner && run.result === "success");
  const profiles = [...(await history.profilesOf(own.map(({ id }) => id))).values()];
  const usual = usualOf(profiles.map((profile) => ({ busyMs: 0, profile })));
  return profiles
    .flatMap(({ resources }) => resources.top)
    .flatMap(({ name, type }) => {
      const ms = usual.resourceMs({ address: name, type, walk: "plan" });
      const [[basis, key] = []] = keysOfAlike({ name, action: REFRESH });
      return ms === undefined || !basis || !key ? [] : { key, basis, ms };
    });
}

export async function expectedOf(history: History, whose: Whose): Promise<Expected> {
  const all = [...(await pastTimesFor(history, whose)).allUsual(), ...(await refreshTimes(history, whose))];
  let characters = 0;
  const kept = sort(
    new Map(all.map((entry) => [entry.key, entry])).values(),
    ({ basis }) => KEPT_FIRST.indexOf(basis),
    ({ ms }) => -ms,
  ).filter(({ key }) => {
    characters += key.length;
    return characters <= MAX_CHARACTERS;
  });
  return { project: whose.project, usualMs: Object.fromEntries(kept.map(({ key, ms }) => [key, ms])) };
}
