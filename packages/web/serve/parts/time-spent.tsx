// The overview's table of where the time went.
import type { Summary, SummaryGroup, TimeSpent } from "@tfwalk/analysis/summary/summary-types";
import { change, hours, longestPhases, phasesIn } from "@tfwalk/present/overview/words";
import { max } from "d3-array";
import { counted, hrefOf, type Parameters, PhaseBar, percent } from "../../report/index.ts";
import { withAttribute } from "../attributes.ts";
import { NO_PROJECT } from "../words.ts";

/** What runs can be grouped by, apart from attributes. Each has a filter of its name. */
export const GROUPINGS = ["project", "workspace", "command", "branch"];

/** No filter finds the runs that lack something other than a project. */
function filterFor({ name }: SummaryGroup, by: string, kept: Parameters): Parameters | undefined {
  if (name === undefined) return by === "project" ? { ...kept, project: NO_PROJECT } : undefined;
  if (GROUPINGS.includes(by)) return { ...kept, [by]: name };
  return { ...kept, where: withAttribute(kept.where, `${by}=${name}`) };
}

interface RowProps {
  name: string;
  spent: TimeSpent;
  filter?: Parameters;
  wholeMs: number;
  mostMs: number;
}

function Row({ name, spent, filter, wholeMs, mostMs }: RowProps) {
  const { runs, failed, totalMs, beforeMs } = spent;
  const Link = filter ? "a" : "span";
  const to = (path: string, more?: Parameters) => filter && hrefOf(path, { ...filter, ...more });
  return (
    <tr>
      <td class="which">
        <Link class="title" href={to("/overview")}>
          {name}
        </Link>
        <p class="facts-line">
          <Link href={to("/runs")}>{counted(runs, "run")}</Link>
          {failed > 0 && <Link href={to("/runs", { result: "failure" })}>{failed.toLocaleString("en")} failed</Link>}
        </p>
      </td>
      <td class="figures">
        <b>{totalMs > 0 ? hours(totalMs) : "none"}</b>{" "}
        {totalMs > 0 && <span class="quiet">{percent(totalMs, wholeMs)}</span>}
        <p class="quiet">{beforeMs > 0 ? `${change(spent)} from ${hours(beforeMs)}` : "none before"}</p>
      </td>
      <td class="by-phase">
        <div style={{ width: `${(totalMs / mostMs) * 100}%` }}>
          <PhaseBar phases={phasesIn(spent)} timeOf={hours} />
        </div>
        <p class="facts-line">{longestPhases(spent, 3)}</p>
      </td>
    </tr>
  );
}

export function TimeSpentTable({ summary, rows, kept }: { summary: Summary; rows: number; kept: Parameters }) {
  const { by, groups, rest, totalMs } = summary;
  const last = rows >= groups.length ? rest : undefined;
  const scale = { wholeMs: totalMs, mostMs: max([...groups, last], (each) => each?.totalMs) || 1 };
  return (
    <div class="card flush">
      <table class="list spent">
        <thead>
          <tr>
            <th>By {by}</th>
            <th class="figures">Time, against the period before</th>
            <th>By phase</th>
          </tr>
        </thead>
        <tbody>
          {groups.slice(0, rows).map((group) => (
            <Row
              key={group.name}
              name={group.name ?? `(no ${by})`}
              spent={group}
              filter={filterFor(group, by, kept)}
              {...scale}
            />
          ))}
          {last && <Row name={`${last.groups.toLocaleString("en")} more`} spent={last} {...scale} />}
        </tbody>
      </table>
    </div>
  );
}
