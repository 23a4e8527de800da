import { isErrand } from "@tfwalk/model";
import type { RunFilter, StoredRun } from "@tfwalk/model/stored-run";
import type { RunList } from "@tfwalk/present/runs/types";
import * as z from "zod";
import type { HistoryReader } from "../history/index.ts";
import { listedJobs } from "./jobs.ts";
import { count, filterOf, filterParameters, optional, runId, yesOrNo } from "./parameters.ts";
import type { Question } from "./question.ts";

const [USUAL_LIMIT, MAX_LIMIT] = [20, 1000];
/** How many runs a page goes through at most: for each of its rows, and in all. A short page still has its `next`. */
const [READ_PER_ROW, MAX_READ] = [10, 5000];

const parameters = z.strictObject({
  ...filterParameters,
  limit: optional(count(MAX_LIMIT)),
  before: optional(runId),
  /** For a person: errands are left out, and a job that is listed for its own result counts as a row. */
  brief: yesOrNo,
});

interface Paging {
  limit: number;
  before?: StoredRun;
  brief: boolean;
}

const newestFirst = (a: StoredRun, b: StoredRun): number => b.startedAtMs - a.startedAtMs || (a.id < b.id ? 1 : -1);

/** The runs that match, and those of the wrapped commands that went wrong as the filter asks, as far as both are known. */
async function candidates(history: HistoryReader, { result, ...rest }: RunFilter, { limit, before, brief }: Paging) {
  const readBrief = Math.min(limit * READ_PER_ROW, MAX_READ);
  const asked: [RunFilter, number][] = [[{ ...rest, result }, brief ? readBrief : limit]];
  if (result && result !== "success") asked.push([{ ...rest, commandResult: result }, brief ? readBrief : MAX_READ]);
  const [runs, unread] = [new Map<string, StoredRun>(), new Set<string>()];
  for (const [filter, most] of asked) {
    const found = await history.listRuns(filter, { limit: most + 1, before });
    for (const run of found) runs.set(run.id, run);
    if (found[most]) unread.add(found[most].id);
  }
  const all = [...runs.values()].sort(newestFirst);
  const end = all.findIndex(({ id }) => unread.has(id));
  return { known: end < 0 ? all : all.slice(0, end), hasMore: end >= 0 };
}

async function pageOf(history: HistoryReader, filter: RunFilter, paging: Paging) {
  const { known, hasMore } = await candidates(history, filter, paging);
  const [jobs, shared] = [new Set<string | undefined>(), new Set<string | undefined>()];
  for (const { jobId } of known) if (jobId) (jobs.has(jobId) ? shared : jobs).add(jobId);
  const hides = paging.brief && !filter.command;
  const page = { runs: [] as StoredRun[], jobIds: new Set<string>(), errands: 0 };
  let [rows, last] = [0, undefined as string | undefined];
  for (const run of known) {
    const matches = !filter.result || run.result === filter.result;
    const isHidden = matches && hides && isErrand(run) && (run.unit !== undefined || shared.has(run.jobId));
    const isRow = matches ? !isHidden : paging.brief && !page.jobIds.has(run.jobId ?? "");
    if (isRow && rows++ === paging.limit) return { ...page, next: last };
    if (isHidden) page.errands++;
    else if (matches) page.runs.push(run);
    if (run.jobId) page.jobIds.add(run.jobId);
    last = run.id;
  }
  return { ...page, next: hasMore ? last : undefined };
}

const ANALYSING_MS = 5000;

export const RUNS: Question<z.output<typeof parameters>, RunList> = {
  route: "/api/runs",
  parameters,
  async answer(history, { limit = USUAL_LIMIT, before, brief = false, ...given }, live) {
    const [last] = before === undefined ? [] : await history.findRuns(before);
    const page = await pageOf(history, filterOf(given), { limit, before: last, brief });
    const ids = page.runs.map(({ id }) => id);
    const findings = await history.findingsOf(ids, AbortSignal.timeout(ANALYSING_MS));
    const runs = page.runs.map(
      ({ id, traceId, project, workspace, command, startedAtMs, busyMs, changesMs, ...rest }) => ({
        ...{ id, traceId, project, workspace, command, startedAt: new Date(startedAtMs).toISOString() },
        ...rest,
        finding: findings.get(id),
        notAnalysed: !findings.has(id) || undefined,
      }),
    );
    const jobs = (await listedJobs(history, [...page.jobIds], live)).filter(
      ({ id, result }) => result === (given.result ?? result) || runs.some(({ jobId }) => jobId === id),
    );
    return { version: 1, runs, jobs, errands: page.errands || undefined, next: page.next };
  },
};
