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
  const [run, ...others] = await history.findRuns(id);
  if (!run || run.spansKept || others.length > 0)
    return explained(storedSpans(history, { id, job }, sources.live), sources);
  const finding = (await history.findingsOf([run.id])).get(run.id);
  return { runs: [aboutStored(run, sources.options)], live: false, finding };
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
    const [run, other] = (await live.runs()).filter((each) => each.id.startsWith(id) || each.traceId.startsWith(id));
    const batch = run && !other && (await live.spansOf(run.id));
    if (batch) return explained([batch], sources);
    throw run && !other ? refusal(503, "The run's spans are on their way") : error;
  }
}
