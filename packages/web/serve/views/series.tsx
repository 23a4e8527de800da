import type { Trend, TrendChange, Trends } from "@tfwalk/analysis/trends/trend-types";
import { localZone, NO_PROJECT, type SeriesKey, seriesId, seriesKeyOf } from "@tfwalk/model/stored-run";
import type { RunList } from "@tfwalk/present/runs/types";
import { greatest } from "d3-array";
import { counted, duration, hrefOf, type Parameters, queryOf } from "../../report/index.ts";
import { runHref, seriesHref } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { ChangeChip, Reasons } from "../parts/change.tsx";
import { TrendChart } from "../parts/charts.tsx";
import { RunsTable } from "../parts/runs-table.tsx";
import { Heading, PeriodSelect } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";
import { seriesName, seriesWords } from "../words.ts";

function Change({ change, points }: { change: TrendChange; points: Trend["points"] }) {
  const { firstRun, text, holds, runsBefore, runsAfter } = change;
  const last = points[points.findIndex(({ id }) => id === firstRun.id) - 1];
  return (
    <li>
      <ChangeChip change={change} />
      <div>
        <b>{text}</b>
        <Reasons change={change} />
        <p class="facts-line">
          <span>
            From {counted(runsBefore, "run")} before and {runsAfter} after{holds ? "" : ", and since undone"}
          </span>
          <a href={runHref(firstRun.id)}>Its first run</a>
          {last && (
            <a href={hrefOf("/diff", { before: last.id, after: firstRun.id })}>Compare that with the one before</a>
          )}
        </p>
      </div>
    </li>
  );
}

function Durations({ trend }: { trend: Trend }) {
  const { changes, points, notes } = trend;
  return (
    <>
      <div class="card">
        <TrendChart
          trend={trend}
          height={300}
          label={`Durations of ${seriesName(trend)}, which the list below has too`}
        />
        <p class="note">
          Each dot is a successful run, without its waits at a prompt or for the lock. The line is their median.{" "}
          {notes.join(" ")}
        </p>
      </div>
      <h2>Changes</h2>
      {changes.length === 0 ? (
        <p class="card quiet">No lasting change was found.</p>
      ) : (
        <ul class="card changes">
          {changes.toReversed().map((change) => (
            <Change key={change.firstRun.id} change={change} points={points} />
          ))}
        </ul>
      )}
    </>
  );
}

/** A link from before series had modes leads to the runs of that time, or once there are none, to the largest series. */
function chosen(wanted: SeriesKey, all: Trend[]): Trend | undefined {
  const exact = all.find((trend) => seriesId(trend) === seriesId(wanted));
  if (exact || wanted.mode !== undefined) return exact;
  const alike = all.filter(({ workspace, command }) => workspace === wanted.workspace && command === wanted.command);
  return greatest(alike, ({ runs }) => runs);
}

export function Series({ parameters }: { parameters: Parameters }) {
  const { project, workspace, command, since = "90d", pick } = parameters;
  // To a route, a part that is left out means any. Here it means none.
  const filter = { project: project ?? NO_PROJECT, workspace, command, since };
  const trends = useAnswer<Trends>(`trends${queryOf({ ...filter, zone: localZone() })}`);
  const all = trends.data?.series.filter((each) => each.project === project) ?? [];
  const trend = chosen(parameters, all);
  const key = seriesKeyOf(trend ?? parameters);
  const others = all.filter((each) => each !== trend);
  const listed = useAnswer<RunList>(`runs${queryOf({ ...key, project: filter.project, since })}`).data?.runs ?? [];
  const runs = listed.filter((run) => seriesId(run) === seriesId(key));
  const about =
    trend &&
    `${counted(trend.runs, "successful run")}: median ${duration(trend.medianMs)}, 90th percentile ${duration(trend.p90Ms)}, ${duration(trend.totalMs)} in all`;
  return (
    <div class="stack">
      <Heading title={seriesName(key, all)} about={about}>
        <PeriodSelect since={since} />
      </Heading>
      {others.length > 0 && (
        <p class="facts-line">
          <span>Not compared with</span>
          {others.map((other) => (
            <a key={seriesId(other)} href={seriesHref(other, parameters.since)}>
              {seriesWords(other, all)}
            </a>
          ))}
        </p>
      )}
      <Answered answer={trends} what="its durations">
        {() =>
          trend?.points.length ? (
            <Durations trend={trend} />
          ) : (
            <Empty title="It has no successful run in this time">
              Choose a longer time, or another of{" "}
              <a href={hrefOf("/projects", { since: parameters.since })}>the projects</a>.
            </Empty>
          )
        }
      </Answered>
      {runs.length > 0 && (
        <>
          <h2>Latest runs</h2>
          <RunsTable runs={runs} kept={{ ...filter, pick }} />
          <p class="more">
            <a href={hrefOf("/runs", filter)}>{others.length > 0 ? "All runs of these series" : "All its runs"}</a>
          </p>
        </>
      )}
    </div>
  );
}
