import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import { shortId } from "@tfwalk/model";
import { describeEstimate } from "@tfwalk/present/estimate/words";
import { useRef } from "preact/hooks";
import { counted, duration, hrefOf, type Parameters, queryOf, Report, Steady } from "../../report/index.ts";
import { type About, LIVE_EVERY_MS, type NowAnswer, type RunAnswer } from "../../src/answers.ts";
import { runHref, seriesHref } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { LiveRunCard } from "../parts/live-run.tsx";
import { Heading, Outside, Result } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";
import { NO_PROJECT, seriesName, seriesWords, whenOf } from "../words.ts";

const OPEN_SHOWN = 3;
/** Each answer about a job analyses all its runs again, and one about a lost run looks through the saved traces. */
const SLOW_EVERY_MS = 5000;

function Links({ run, live, isJob }: { run: About; live: boolean; isJob: boolean }) {
  const { id, project, traceId, traceUrl, ciUrl, jobId, pullRequest } = run;
  return (
    <nav class="trail" aria-label="This run">
      <p>
        <a href={hrefOf("/runs", { project: project ?? NO_PROJECT })}>{project ?? NO_PROJECT}</a> /{" "}
        <a href={seriesHref(run)}>{seriesWords(run)}</a> / <code title={id}>{shortId(id)}</code>
      </p>
      <p class="facts-line">
        {isJob && <a href={runHref(id)}>This run alone</a>}
        {jobId && !isJob && !live && <a href={runHref(id, { job: "1" })}>Whole job</a>}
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

function OpenNow({ id, isUnheard }: { id: string; isUnheard: boolean }) {
  const [run] = useAnswer<NowAnswer>(`page/now${queryOf({ id })}`, () => LIVE_EVERY_MS).data?.runs ?? [];
  // A lost run leaves the live view after a minute.
  if (!run && isUnheard) return null;
  return (
    <Steady>
      <ul class="card flush open-now">{run && <LiveRunCard run={run} items={4} />}</ul>
    </Steady>
  );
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

function ExpiredRun({ run, finding }: { run: About; finding: RunAnswer["finding"] }) {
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

function ExpiredJob({ runs }: { runs: About[] }) {
  const expired = runs.filter(({ spansKept }) => !spansKept).length;
  return (
    <>
      <Heading
        title={`A job of ${counted(runs.length, "run")}`}
        about={
          <>
            The spans of {expired} of them are no longer kept, so it has no timeline. To have them for longer, raise{" "}
            <code>--keep-spans</code>.
          </>
        }
      />
      <ol class="card stack" aria-label="Its runs">
        {runs.map((run) => (
          <li key={run.id} class="facts-line">
            <a href={runHref(run.id)}>{seriesName(run)}</a>
            <span>{whenOf(run.startedAt)}</span>
            <Result result={run.result} />
            <b>{duration(run.durationMs)}</b>
            {!run.spansKept && <span>summary only</span>}
          </li>
        ))}
      </ol>
    </>
  );
}

function Found({ answer, id, parameters }: { answer: RunAnswer; id: string; parameters: Parameters }) {
  const { job } = parameters;
  const { unheard } = answer;
  const lastHeard = useRef(answer);
  if (!unheard) lastHeard.current = answer;
  const { runs, live, page, finding } = lastHeard.current;
  const notice = unheard && (
    <p class="banner" role="status">
      {unheard.isLost ? (
        <>
          <b>This run's tfwalk no longer answers.</b> It was killed or is cut off, and Terraform may still be running.
        </>
      ) : (
        <b>This run's tfwalk has not sent its latest spans.</b>
      )}{" "}
      {page && "What follows is the run as it was last seen."}
    </p>
  );
  function above(index: number) {
    const run = runs[index] ?? runs[0];
    const going = unheard ? [unheard] : runs.filter(({ result }) => result === "running");
    return (
      <div class="stack above-report">
        {run && <Links run={run} live={live} isJob={Boolean(job)} />}
        {going.slice(0, OPEN_SHOWN).map((each) => (
          <OpenNow key={each.id} id={each.id} isUnheard={Boolean(unheard)} />
        ))}
        {page && run?.hasEstimate && <EstimateCard key={run.id} id={run.id} />}
      </div>
    );
  }
  const hrefAt = (place: Parameters) => hrefOf(`/runs/${id}`, { job, ...place });
  const [first, second] = runs;
  return (
    <>
      {notice}
      <div>
        {page ? (
          <Report data={page} parameters={parameters} hrefAt={hrefAt} above={above} />
        ) : (
          above(runs.findIndex((run) => run.id.startsWith(id)))
        )}
      </div>
      {!page && unheard && <Heading title={`Run ${shortId(unheard.id)} has no spans to show`} />}
      {!page && (second ? <ExpiredJob runs={runs} /> : first && <ExpiredRun run={first} finding={finding} />)}
    </>
  );
}

export function Run({ id, parameters }: { id: string; parameters: Parameters }) {
  const { job } = parameters;
  const answer = useAnswer<RunAnswer>(`page/runs/${id}${queryOf({ job })}`, ({ live, unheard }) =>
    live ? (job || unheard?.isLost ? SLOW_EVERY_MS : LIVE_EVERY_MS) : undefined,
  );
  return (
    <div class="stack">
      <Answered answer={answer} what={job ? "the job" : "the run"}>
        {(found) => <Found answer={found} id={id} parameters={parameters} />}
      </Answered>
    </div>
  );
}
