import { type Parameters, queryOf, Steady } from "../../report/index.ts";
import { LIVE_EVERY_MS, NOW_ROWS, type NowAnswer } from "../../src/answers.ts";
import { useAnswer } from "../api.ts";
import { LiveRunCard } from "../parts/live-run.tsx";
import { Heading, More, SearchBox } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";

function Counts({ counts: { running, alerting, lost } }: NowAnswer) {
  return (
    <span class="facts-line">
      <span>{running.toLocaleString("en")} running</span>
      {alerting > 0 && <b class="slower">{alerting.toLocaleString("en")} with alerts</b>}
      {lost > 0 && <span>{lost.toLocaleString("en")} lost</span>}
    </span>
  );
}

function LiveRuns({ runs, matches, query }: NowAnswer & { query?: string }) {
  if (runs.length === 0 && query) return <Empty title="No live run matches">Clear the filter to see them all.</Empty>;
  if (runs.length === 0) {
    return (
      <Empty title="Nothing is running">
        Start a run with <code>tfwalk run -- terraform plan</code>, and it appears here. Finished ones are among{" "}
        <a href="#/runs">the runs</a>, and <a href="#/projects">the projects</a> show which got slower.
      </Empty>
    );
  }
  return (
    <>
      <Steady>
        <ul class="card flush" aria-label="Live runs">
          {runs.map((run) => (
            <LiveRunCard key={run.id} run={run} items={matches > 8 && run.alerts.length === 0 ? 2 : 4} />
          ))}
        </ul>
      </Steady>
      <More shown={runs.length} of={matches} step={NOW_ROWS} />
    </>
  );
}

export function Now({ parameters: { q, rows } }: { parameters: Parameters }) {
  const answer = useAnswer<NowAnswer>(`page/now${queryOf({ q, rows })}`, () => LIVE_EVERY_MS);
  return (
    <div class="stack">
      <Heading title="Now" about={answer.data ? <Counts {...answer.data} /> : "Live runs"}>
        <SearchBox label="Filter the live runs" value={q} />
      </Heading>
      <Answered answer={answer} what="the live runs">
        {(now) => <LiveRuns {...now} query={q} />}
      </Answered>
    </div>
  );
}
