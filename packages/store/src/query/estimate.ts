import { changesIn, estimateApply } from "@tfwalk/analysis/estimate";
import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import { collectRuns } from "@tfwalk/analysis/run";
import * as z from "zod";
import { type History, LookupError, type StoredRun } from "../history/index.ts";
import { count, optional, runId, text } from "./parameters.ts";
import { pastTimesFor } from "./past-times.ts";
import { QueryError, type Question } from "./question.ts";

const MAX_PARALLELISM = 100_000;

const parameters = z.strictObject({
  plan: optional(runId),
  project: optional(text),
  parallelism: optional(count(MAX_PARALLELISM)),
});

async function findPlan(history: History, { plan, project }: z.output<typeof parameters>): Promise<StoredRun> {
  const runs = plan ? await history.findRuns(plan) : await history.listRuns({ project, command: "plan" }, { limit: 1 });
  const plans = runs.filter(({ command }) => command === "plan");
  const found = plans.at(-1);
  if (!found && plan) throw new QueryError(400, "that run is no plan");
  if (!found)
    throw new LookupError("none", "no plan of this project is stored yet. Make one: tfwalk run -- terraform plan");
  if (new Set(plans.map((each) => each.project)).size > 1)
    throw new LookupError("ambiguous", 'that job has plans of several projects. Name one of "tfwalk runs"');
  return found;
}

export const ESTIMATE: Question<z.output<typeof parameters>, Estimate> = {
  route: "/api/estimate",
  parameters,
  async answer(history, asked) {
    const stored = await findPlan(history, asked);
    if (stored.result !== "success" && stored.result !== "unknown")
      throw new QueryError(400, `that plan did not succeed (${stored.result}), so there is nothing to apply`);
    const [plan] = await collectRuns(history.spansOf([stored.id]));
    const steps = plan?.span.plan;
    if (!plan || !steps) {
      throw new QueryError(
        410,
        "that plan's changes are not known. They need a log at trace level of OpenTofu or Terraform 1.3 or later, traced by this release, and at most 20,000 changes",
      );
    }
    return estimateApply(
      plan,
      steps,
      await pastTimesFor(history, stored, changesIn(steps)),
      asked.parallelism ?? plan.parallelism,
    );
  },
};
