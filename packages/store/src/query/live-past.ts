// What the live view asks of history. Questions and answers are plain data, so another thread can answer.

import { changesIn, type TimedPlan, timePlan } from "@tfwalk/analysis/estimate";
import { LOOK_BACK_RUNS, membersFor } from "@tfwalk/analysis/trends/branches";
import type { usualOf } from "@tfwalk/analysis/trends/usual";
import type { PlannedStep } from "@tfwalk/model";
import type { Whose } from "@tfwalk/model/expected";
import type { History, SeriesKey } from "../history/index.ts";
import { pastTimesFor } from "./past-times.ts";

export interface TimedApply {
  plan: TimedPlan;
  /** By a change's action and address, with a space between them. */
  usualMs: Map<string, number | undefined>;
}

export interface Past {
  /** The runs of a series' baseline. */
  latestRuns(series: SeriesKey): Promise<Parameters<typeof usualOf>[0]>;
  storedAmong(ids: string[]): Promise<string[]>;
  timeApply(whose: Whose, steps: PlannedStep[]): Promise<TimedApply>;
}

export const pastIn = (open: () => Promise<History>): Past => ({
  async latestRuns(series) {
    const history = await open();
    const { members: runs } = membersFor({}, await history.latestOfSeries(series, { limit: LOOK_BACK_RUNS }));
    const profiles = await history.profilesOf(runs.map(({ id }) => id));
    return runs.map(({ id, busyMs }) => ({ busyMs, profile: profiles.get(id) }));
  },
  async timeApply(whose, steps) {
    const changes = changesIn(steps);
    const past = await pastTimesFor(await (await open()).knownWith(whose.project), whose, changes);
    const usualMs = new Map(changes.map((change) => [`${change.action} ${change.name}`, past.usual(change)?.ms]));
    return { plan: timePlan(steps, past), usualMs };
  },
  storedAmong: async (ids) => [...(await (await open()).storedAmong(ids))],
});
