import { jobOf, resultOf } from "@tfwalk/analysis/job";
import { collectRuns, isRunning } from "@tfwalk/analysis/run";
import type { SpanBatch } from "@tfwalk/model";
import { analyseJob } from "@tfwalk/present/job";
import { PageTooLargeError, pageData } from "@tfwalk/present/page";
import { analyse } from "@tfwalk/present/report";
import { LookupError } from "@tfwalk/store/history";
import { storedSpans } from "@tfwalk/store/query";
import type { RunAnswer } from "@tfwalk/web/answers";
import { refusal } from "../http/routes.ts";
import type { ScopedSources } from "../http/scope.ts";
import { aboutAnalysed, aboutStored } from "./about.ts";

async function explained(
  batches: AsyncIterable<SpanBatch> | SpanBatch[],
  { options }: ScopedSources,
): Promise<RunAnswer> {
  const runs = await collectRuns(batches);
  // A run that is still going is asked for twice a second, and other settings cannot be predicted from a part of it.
  const analyses = runs.map((run, index) => analyse(run, index + 1, isRunning(run) ? { parallelism: [] } : {}));
  const job = jobOf(runs);
  const about = analyses.map((analysis) => aboutAnalysed(analysis, options));
  try {
    const page = pageData(analyses, job && analyseJob(job, analyses));
    return { runs: about, live: runs.some(isRunning) || (job !== undefined && resultOf(job) === "running"), page };
  } catch (error) {
    if (!(error instanceof PageTooLargeError)) throw error;
    throw refusal(422, `${error.limit} Open one run of the job, or use tfwalk report`);
  }
}

async function stored(id: string, job: boolean | undefined, sources: ScopedSources): Promise<RunAnswer> {
  const history = await sources.history();
  const found = await history.findRuns(id);
  const jobId = job && found.at(-1)?.jobId;
  const runs = jobId ? await history.runsOfJob(jobId) : found;
  if (runs.every(({ spansKept }) => spansKept))
    return explained(storedSpans(history, { id, job }, sources.live), sources);
  // A timeline of the others would count an expired run's time as spent outside any run.
  const finding = (await history.findingsOf([found[0].id])).get(found[0].id);
  return { runs: runs.map((run) => aboutStored(run, sources.options)), live: false, finding };
}

/** A run has one address while it is live and afterwards. Either source will do while the other is down. */
export async function runAnswer(id: string, job: boolean | undefined, sources: ScopedSources): Promise<RunAnswer> {
  const { live } = sources;
  const going = job ? undefined : await live.spansOf(id).catch(() => undefined);
  if (going) return explained([going], sources);
  try {
    return await stored(id, job, sources);
  } catch (error) {
    if (!(error instanceof LookupError && error.problem === "unknown")) throw error;
    const { runs } = await live.unfinished({ fresh: true });
    const [run, other] = runs.filter((each) => each.id.startsWith(id) || each.traceId?.startsWith(id));
    if (!run || other) throw error;
    const isLost = run.status === "lost";
    const batch = !isLost && (await live.spansOf(run.id));
    return batch ? explained([batch], sources) : { runs: [], live: true, unheard: { id: run.id, isLost } };
  }
}
