// How long the apply of a plan will take. The plan and the history may be in different places.
import { existsSync } from "node:fs";
import { changesIn, estimateApply, PastTimes, whosePlan } from "@tfwalk/analysis/estimate";
import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import { collectRuns, type RunTree } from "@tfwalk/analysis/run";
import { mayBeApplied, type PlannedStep } from "@tfwalk/model";
import * as z from "zod";
import { type HistoryReader, LookupError, type StoredRun } from "../history/index.ts";
import { historyFile } from "../history/location.ts";
import { ask, type SourceOptions, withLocalHistory } from "./ask.ts";
import { count, optional, runId, text } from "./parameters.ts";
import { pastTimesFor } from "./past-times.ts";
import { checked, type Given, QueryError, type Question } from "./question.ts";

const MAX_PARALLELISM = 100_000;

const project = z.strictObject({ project: optional(text), owner: optional(text) });
const parameters = project.extend({ plan: optional(runId), parallelism: optional(count(MAX_PARALLELISM)) });
const whoseTimes = project.extend({ workspace: optional(text), state: optional(text) });
type Asked = z.output<typeof parameters>;

async function findPlan(history: HistoryReader, { plan, project, owner }: Asked): Promise<StoredRun> {
  if (!plan) {
    const [latest] = await history.listRuns({ project, owner, command: "plan" }, { limit: 1 });
    if (latest) return latest;
    const whose = project === undefined ? "" : ` of ${project}`;
    throw new LookupError(
      "none",
      `no plan${whose} is stored yet. Name another with --project, or make one: tfwalk run -- terraform plan`,
    );
  }
  const plans = (await history.findRuns(plan)).filter(({ command }) => command === "plan");
  if (new Set(plans.map((each) => each.project)).size > 1)
    throw new LookupError("ambiguous", 'that job has plans of several projects. Give an id from "tfwalk runs"');
  const found = plans.at(-1);
  if (!found) throw new QueryError(400, "that run is not a plan");
  return found;
}

async function readPlan(history: HistoryReader, asked: Asked): Promise<RunTree> {
  const { id } = await findPlan(history, asked);
  return (await collectRuns(history.spansOf([id])))[0] as RunTree;
}

function plannedSteps({ span: { attributes, plan } }: RunTree): PlannedStep[] {
  if (!mayBeApplied(attributes))
    throw new QueryError(
      400,
      `that plan did not succeed (${attributes["terraform.result"]}), so there is nothing to apply`,
    );
  if (plan) return plan;
  throw new QueryError(
    410,
    "that plan's changes are not known. They need a whole log at trace level of OpenTofu or Terraform 1.2 or later, traced by this release, and at most 20,000 changes",
  );
}

export const ESTIMATE: Question<Asked, Estimate> = {
  route: "/api/estimate",
  parameters,
  async answer(history, asked) {
    const plan = await readPlan(history, asked);
    const steps = plannedSteps(plan);
    const past = await pastTimesFor(history, whosePlan(plan), changesIn(steps));
    return estimateApply(plan, steps, past, asked.parallelism ?? plan.parallelism);
  },
};

/** For a plan that the store need not have: a CI job asks as soon as Terraform ends, while its events are on their way. */
export const PAST_TIMES: Question<z.output<typeof whoseTimes>, { version: 1; applies: PastTimes["applies"] }> = {
  route: "/api/past-times",
  parameters: whoseTimes,
  answer: async (history, asked) => ({ version: 1, applies: (await pastTimesFor(history, asked)).applies }),
};

/** Of a plan that is at hand. A `project` that is given stands for its own. */
export async function estimateOf(plan: RunTree, source: SourceOptions, given: Given = {}): Promise<Estimate> {
  const [steps, { parallelism = plan.parallelism, project, owner }] = [plannedSteps(plan), checked(parameters, given)];
  const whose = { ...whosePlan(plan), ...(project ? { project, owner } : {}) };
  const past = source.server
    ? new PastTimes((await ask(PAST_TIMES, whose, source)).applies)
    : await withLocalHistory(source.state, (history) => pastTimesFor(history, whose, changesIn(steps)));
  return { ...estimateApply(plan, steps, past, parallelism), project: whose.project };
}

/** Of a stored plan. With a server, one that this machine has comes first, since the server may never get it. */
export async function askEstimate(given: Given, source: SourceOptions, { mayBeLocal = true } = {}): Promise<Estimate> {
  const asked = checked(parameters, given);
  const local =
    source.server &&
    mayBeLocal &&
    existsSync(historyFile(source.state)) &&
    (await withLocalHistory(source.state, (history) => readPlan(history, asked)).catch(() => undefined));
  return local ? estimateOf(local, source, given) : ask(ESTIMATE, given, source);
}
