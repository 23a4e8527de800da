import { usualTimesOf } from "@tfwalk/analysis/estimate";
import type { Expected, Whose } from "@tfwalk/model/expected";
import type { History } from "../history/index.ts";
import { pastTimesFor } from "./past-times.ts";

const PLANS = 10;

/** What history expects of a project's next run. It goes into that run's spans and notices. */
export async function expectedOf(whole: History, whose: Whose): Promise<Expected> {
  const { project, owner, workspace, state } = whose;
  const history = await whole.knownWith(project);
  const plans = project === undefined ? [] : await history.listRuns({ project, command: "plan" }, { limit: PLANS });
  const own = plans.filter((run) => run.project === project && run.owner === owner && run.result === "success");
  const profiles = await history.profilesOf(own.map(({ id }) => id));
  return {
    project,
    workspace,
    state,
    usualMs: usualTimesOf(await pastTimesFor(history, whose), [...profiles.values()]),
  };
}
