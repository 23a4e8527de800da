import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import { shortId } from "@tfwalk/model";
import { describeEstimate } from "@tfwalk/present/estimate/words";
import { useLayoutEffect, useRef } from "preact/hooks";
import {
  duration,
  hrefOf,
  type PageData,
  type Parameters,
  queryOf,
  ReportView,
  readAddress,
  writeAddress,
} from "../../report/index.ts";
import { type About, LIVE_EVERY_MS, type NowAnswer, type RunAnswer } from "../../src/answers.ts";
import { runHref, seriesHref } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { LiveRunCard } from "../parts/live-run.tsx";
import { Heading, Outside, Result } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";
import { shared } from "../shared.ts";
import { NO_PROJECT, seriesName, seriesWords, whenOf } from "../words.ts";

const OPEN_SHOWN = 3;
/** Each answer analyses all its runs again. */
const JOB_EVERY_MS = 5000;

const holder = document.getElementById("report") as HTMLElement;
const shownRun = shared(0);
const report = new ReportView((place, move) => {
  const { path, parameters } = readAddress();
  writeAddress(hrefOf(path, { job: parameters.job, ...place }), move);
  shownRun.set(report.index);
});

/** The report's own page, which stands below the view. */
function Report({ data, parameters }: { data: PageData; parameters: Parameters }) {
  const shownFor = useRef<Parameters | undefined>(undefined);
  useLayoutEffect(() => {
    holder.hidden = false;
    if (shownFor.current === parameters) report.update(data);
    else report.show(data, parameters);
    shownFor.current = parameters;
    shownRun.set(report.index);
  }, [data, parameters]);
  useLayoutEffect(
    () => () => {
      holder.hidden = true;
    },
    [],
  );
  return null;
}

function Links({ runs, live, isJob }: RunAnswer & { isJob: boolean }) {
  const run = runs[shownRun.use()] ?? (runs[0] as About);
  const { id, project, traceId, traceUrl, ciUrl, jobId, pullRequest } = run;
  return (
    <nav class="trail" aria-label="This run">
      <p>
        <a href={hrefOf("/runs", { project })}>{project ?? NO_PROJECT}</a> /{" "}
        <a href={seriesHref(run)}>{seriesWords(run)}</a> / <code title={id}>{shortId(id)}</code>
      </p>
      <p class="facts-line">
        {isJob && <a href={runHref(id)}>This run alone</a>}
        {jobId && !isJob && !live && run.spansKept && <a href={runHref(id, { job: "1" })}>Whole job</a>}
        {pullRequest && <a href={hrefOf("/runs", { pullRequest })}>Runs of #{pullRequest}</a>}
        {!live && <a href={hrefOf("/diff", { after: id, baseline: "1" })}>Compare with the usual</a>}
        <Outside href={ciUrl}>CI job</Outside>
        {traceUrl ? (
          <Outside href={traceUrl}>Trace</Outside>
        ) : (
          <span title="Give serve a --trace-url to make this a link">
            trace <code class="whole">{traceId}</code>
          </span>
        )}
      </p>
    </nav>
  );
}

function OpenNow({ id }: { id: string }) {
  const [run] = useAnswer<NowAnswer>(`page/now${queryOf({ id })}`, () => LIVE_EVERY_MS).data?.runs ?? [];
  return <ul class="card flush open-now">{run && <LiveRunCard run={run} items={4} />}</ul>;
}

function PlanEstimate({ runs }: RunAnswer) {
  const { id, hasEstimate } = runs[shownRun.use()] ?? (runs[0] as About);
  return hasEstimate ? <EstimateCard key={id} id={id} /> : null;
}

function EstimateCard({ id }: { id: string }) {
  const { data } = useAnswer<Estimate>(`estimate${queryOf({ plan: id })}`);
  if (!data?.changes) return null;
  return (
    <section class="card" aria-label="Estimate">
      <b>How long the apply will take</b>
      <p class="explanation">{String(describeEstimate(data))}</p>
    </section>
  );
}

function Summary({ runs: [run], finding }: RunAnswer) {
  if (!run) return null;
  return (
    <>
      <Heading
        title={`${seriesName(run)} took ${duration(run.durationMs)}`}
        about={
          <>
            <Result result={run.result} /> {whenOf(run.startedAt)}
          </>
        }
      />
      {finding && (
        <div class="card">
          <b>{finding.title}</b>
          <p class="explanation">{finding.details.join(" ")}</p>
          {finding.advice && <p class="advice">{finding.advice.text}</p>}
        </div>
      )}
      <Empty title="Its spans are no longer kept">
        It can still be compared with other runs. To have waterfalls for longer, raise <code>--keep-spans</code>.
      </Empty>
    </>
  );
}

export function Run({ id, parameters }: { id: string; parameters: Parameters }) {
  const { job } = parameters;
  const answer = useAnswer<RunAnswer>(`page/runs/${id}${queryOf({ job })}`, ({ live }) =>
    live ? (job ? JOB_EVERY_MS : LIVE_EVERY_MS) : undefined,
  );
  return (
    <div class="stack above-report">
      <Answered answer={answer} what={job ? "the job" : "the run"} live={answer.data?.live}>
        {(found) => (
          <>
            <Links {...found} isJob={Boolean(job)} />
            {found.runs
              .filter(({ result }) => result === "running")
              .slice(0, OPEN_SHOWN)
              .map((run) => (
                <OpenNow key={run.id} id={run.id} />
              ))}
            {found.page && <PlanEstimate {...found} />}
            {found.page ? <Report data={found.page} parameters={parameters} /> : <Summary {...found} />}
          </>
        )}
      </Answered>
    </div>
  );
}
