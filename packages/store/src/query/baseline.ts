// Which runs are held against a baseline, and the earlier runs of their series.

import type { NamedRun, PastRun } from "@tfwalk/analysis/trends";
import { LOOK_BACK_RUNS, membersFor } from "@tfwalk/analysis/trends/branches";
import { runContext } from "@tfwalk/host/context/run-context";
import { seriesId, seriesKeyOf } from "@tfwalk/model/stored-run";
import * as z from "zod";
import { type HistoryReader, LookupError, type StoredRun } from "../history/index.ts";
import { count, optional, seriesParameters, text } from "./parameters.ts";
import type { Question } from "./question.ts";
import { LATEST, namedRuns } from "./spans.ts";

/** Of a job's runs, only these are held. The time of an `init` is mostly that of a registry. */
const walksResources = ({ command = "" }: StoredRun): boolean => /^(plan|apply|destroy|refresh|test)\b/.test(command);

/** What tells a build from others in a CI system that names no job, as Atlantis does not. */
const BUILD_MARKS = ["cicd.pipeline.run.url.full", "cicd.pipeline.task.name", "vcs.ref.head.revision"] as const;

/** Of such a build, the runs that are looked at. */
const BUILD_RUNS = 100;
const BUILD_MS = 3_600_000;

export async function withProfiles<Run extends PastRun>(
  history: HistoryReader,
  runs: Run[],
  wanted: PastRun[] = runs,
): Promise<Run[]> {
  const profiles = await history.profilesOf(wanted.map(({ id }) => id));
  return runs.map((run) => ({ ...run, profile: profiles.get(run.id) }));
}

/** With `job`, those of the named run's whole job. */
export async function runsToHold(history: HistoryReader, id: string, job: boolean): Promise<NamedRun[]> {
  const runs = await namedRuns(history, { id, job });
  return withProfiles(history, runs.some(walksResources) ? runs.filter(walksResources) : runs);
}

/** Nothing outside CI. */
async function runsOfThisBuild(history: HistoryReader): Promise<StoredRun[] | undefined> {
  const { resource: named } = await runContext();
  if (named["terraform.job.id"]) return history.runsOfJob(String(named["terraform.job.id"]));
  if (!named["cicd.pipeline.name"] && !process.env.CI) return undefined;
  const { resource } = await runContext(process.env, process.cwd());
  const where = BUILD_MARKS.flatMap((name): [string, string][] =>
    resource[name] ? [[name, String(resource[name])]] : [],
  );
  if (where.length === 0) return undefined;
  const marked = await history.listRuns({ where }, { limit: BUILD_RUNS });
  const [last] = marked;
  if (!last) return [];
  const job = await namedRuns(history, { id: last.id, job: true });
  // Its earlier steps may have planned the same directory for other states.
  const earlier = marked.filter((run) => run.project === last.project && last.startedAtMs - run.startedAtMs < BUILD_MS);
  const latest = new Map(earlier.toReversed().map((run) => [seriesId(run), run]));
  for (const run of job) latest.delete(seriesId(run));
  return [...latest.values(), ...job];
}

/** The latest job's. In CI they are this job's or none, since a history that is cached or shared has other jobs' too. */
export async function ownRunsToHold(history: HistoryReader): Promise<NamedRun[]> {
  const runs = (await runsOfThisBuild(history))?.filter(walksResources);
  if (!runs) return runsToHold(history, LATEST, true);
  if (runs.length === 0) throw new LookupError("none", "no plan or apply of this job was traced");
  // It rejects if later runs may be missing, and a verdict on the rest would then pass for one on the whole job.
  await history.latestRun();
  return withProfiles(history, runs);
}

const parameters = z.strictObject({
  ...seriesParameters,
  branch: optional(text),
  pullRequest: optional(text),
  beforeMs: count(Number.MAX_SAFE_INTEGER),
});
type SeriesQuery = z.output<typeof parameters>;

export function seriesQueryOf(run: NamedRun): SeriesQuery {
  const { branch, pullRequest, startedAtMs } = run;
  return { ...seriesKeyOf(run), branch, pullRequest, beforeMs: Math.max(1, Math.floor(startedAtMs)) };
}

/** For a run that the store need not have: a CI job asks as soon as Terraform ends, while its events are on their way. */
export const BASELINE: Question<SeriesQuery, { version: 1; runs: PastRun[] }> = {
  route: "/api/baseline",
  parameters,
  async answer(history, { beforeMs, branch, pullRequest, ...series }) {
    const own = { branch, pullRequest };
    const earlier = await history.latestOfSeries(series, { beforeMs, own, limit: LOOK_BACK_RUNS });
    return { version: 1, runs: await withProfiles(history, earlier, membersFor(own, earlier).members) };
  },
};
