import { localZone, type ProjectTotal } from "@tfwalk/model/stored-run";
import { group, max, sum } from "d3-array";
import { useMemo } from "preact/hooks";
import { counted, duration, hrefOf, type Parameters, percent, queryOf } from "../../report/index.ts";
import type { SeriesRow, TotalsAnswer, TrendsAnswer } from "../../src/answers.ts";
import { seriesHref } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { ChangeChip, Reasons } from "../parts/change.tsx";
import { Sparkline, TrendChart } from "../parts/charts.tsx";
import { Providers } from "../parts/providers.tsx";
import { Heading, Meter, More, PeriodSelect, SearchBox } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";
import { NO_PROJECT, seriesName, seriesWords } from "../words.ts";

const USUAL_PERIOD = "90d";
const ROWS = 20;
const CHARTS = 4;

interface SlowerProps extends TrendsAnswer {
  isWanted(project?: string): boolean;
  since: string;
}

function Slower({ slower, series, isWanted, since }: SlowerProps) {
  const wanted = slower.filter(({ project }) => isWanted(project));
  if (wanted.length === 0) {
    return <p class="card quiet">None got slower. A change shows once there are enough runs on each side of it.</p>;
  }
  return (
    <ul class="slowdowns">
      {wanted.slice(0, CHARTS).map((trend) => (
        <li key={seriesHref(trend)} class="card slowdown">
          <div>
            <p>
              <a class="title" href={seriesHref(trend, since)}>
                {seriesName(trend, series)}
              </a>{" "}
              <ChangeChip change={trend.change} />
            </p>
            <p>{trend.change.text}</p>
            <Reasons change={trend.change} />
          </div>
          <TrendChart
            trend={trend}
            height={170}
            label={`Durations of ${seriesName(trend, series)}: ${trend.change.text}`}
          />
        </li>
      ))}
      {wanted.length > CHARTS && (
        <li class="card others">
          <details>
            <summary>{counted(wanted.length - CHARTS, "more slowdown")}</summary>
            {wanted.slice(CHARTS).map((trend) => (
              <p key={seriesHref(trend)}>
                <a href={seriesHref(trend, since)}>{seriesName(trend, series)}</a> <ChangeChip change={trend.change} />{" "}
                <span class="quiet">{trend.change.text}</span>
              </p>
            ))}
          </details>
        </li>
      )}
    </ul>
  );
}

const SeriesLine = ({ row, among, since }: { row: SeriesRow; among: SeriesRow[]; since: string }) => (
  <a class="series" href={seriesHref(row, since)}>
    <span>{seriesWords(row, among)}</span>
    <Sparkline durationsMs={row.durationsMs} changedAt={row.change?.at} look={row.change?.direction} />
    <span class="figures">
      {duration(row.medianMs)} <span class="quiet">/ {duration(row.p90Ms)}</span>
    </span>
    <span>{row.change && <ChangeChip change={row.change} />}</span>
  </a>
);

interface CostsProps {
  shown: ProjectTotal[];
  all: ProjectTotal[];
  series?: SeriesRow[];
  since: string;
}

function Costs({ shown, all, series, since }: CostsProps) {
  const byProject = useMemo(() => group(series ?? [], ({ project }) => project), [series]);
  const [mostMs = 1, wholeMs] = [max(all, ({ totalMs }) => totalMs), sum(all, ({ totalMs }) => totalMs)];
  return (
    <div class="card flush">
      <table class="list costs">
        <thead>
          <tr>
            <th>Project</th>
            <th>Time in all its runs</th>
            <th>Latest runs, with the median / 90th percentile</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ project, runs, failed, totalMs }) => (
            <tr key={project}>
              <td class="which">
                <a class="title" href={hrefOf("/runs", { project: project ?? NO_PROJECT, since })}>
                  {project ?? NO_PROJECT}
                </a>
                <p class="facts-line">
                  <span>{counted(runs, "run")}</span>
                  {failed > 0 && <span>{failed.toLocaleString("en")} failed</span>}
                </p>
              </td>
              <td class="took">
                <span class="figures">
                  {duration(totalMs)} <span class="quiet">{percent(totalMs, wholeMs)}</span>
                </span>
                <Meter part={totalMs} whole={mostMs} />
              </td>
              <td class="its-series">
                {byProject.get(project)?.map((row, _, among) => (
                  <SeriesLine key={seriesHref(row)} row={row} among={among} since={since} />
                ))}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Projects({ parameters: { q = "", since = USUAL_PERIOD, rows } }: { parameters: Parameters }) {
  const totals = useAnswer<TotalsAnswer>(`page/totals${queryOf({ since })}`);
  // This takes far longer than the totals, which do not wait for it.
  const trends = useAnswer<TrendsAnswer>(`page/trends${queryOf({ since, zone: localZone() })}`);
  const isWanted = (project = NO_PROJECT) => project.toLowerCase().includes(q.trim().toLowerCase());
  const all = totals.data?.projects ?? [];
  const wanted = all.filter(({ project }) => isWanted(project));
  const shown = wanted.slice(0, Math.max(ROWS, Number(rows) || 0));
  const about = `${counted(all.length, "project")}, ${counted(
    sum(all, ({ runs }) => runs),
    "run",
  )}`;
  return (
    <div class="stack">
      <Heading title="Projects" about={totals.data ? about : "Durations over time"}>
        <SearchBox label="Filter the projects" value={q} />
        <PeriodSelect since={since} />
      </Heading>
      <Answered answer={totals} what="the projects">
        {({ providers }) =>
          wanted.length === 0 ? (
            <Empty title={all.length > 0 ? "No project matches" : "No run is stored for this time"}>
              {all.length > 0 ? "Clear the filter" : "Trace some runs with tfwalk run"}, or choose a longer time.
            </Empty>
          ) : (
            <>
              <h2>Got slower</h2>
              <Answered answer={trends} what="the trends">
                {(found) => <Slower {...found} isWanted={isWanted} since={since} />}
              </Answered>
              <h2>By the time that they cost</h2>
              <Costs shown={shown} all={all} series={trends.data?.series} since={since} />
              <More shown={shown.length} of={wanted.length} step={5 * ROWS} />
              {providers.length > 0 && <Providers providers={providers} />}
            </>
          )
        }
      </Answered>
    </div>
  );
}
