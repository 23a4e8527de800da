import { usualTimesOf } from "@tfwalk/analysis/estimate";
import type { Expected } from "@tfwalk/model/expected";
import type { History } from "../history/index.ts";
import type { Whose } from "./expectations.ts";
import { pastTimesFor } from "./past-times.ts";

const PLANS = 10;

/** What history expects of a project's next run. */
export async function expectedOf(history: History, whose: Whose): Promise<Expected> {
  const { project, owner } = whose;
  const plans = project === undefined ? [] : await history.listRuns({ project, command: "plan" }, { limit: PLANS });
  const own = plans.filter((run) => run.project === project && run.owner === owner && run.result === "success");
  const profiles = await history.profilesOf(own.map(({ id }) => id));
  return { project, usualMs: usualTimesOf(await pastTimesFor(history, whose), [...profiles.values()]) };
}
