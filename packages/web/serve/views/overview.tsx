import type { Summary, SummaryFailure, SummaryFix } from "@tfwalk/analysis/summary/summary-types";
import { headline, hours, overlapAmong, periodBefore, phasesIn, retried, TITLES } from "@tfwalk/present/overview/words";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted, hrefOf, marked, type Parameters, Phases, queryOf } from "../../report/index.ts";
import { amendAddress, runHref } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { Filters, filteredRoute, filterIn } from "../parts/filters.tsx";
import { Heading, More, periodOptions } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";
import { GROUPINGS, TimeSpentTable } from "../parts/time-spent.tsx";
import { NO_PROJECT, whenOf } from "../words.ts";

const USUAL_PERIOD = "30d";
const ANALYSING_REFRESH_MS = 15_000;
const [GROUPS, ITEMS, PROJECTS] = [8, 5, 3];

const rowsOf = (asked: string | undefined, least: number): number => Math.max(least, Number(asked) || 0);

function GroupBy({ by = "" }: { by?: string }) {
  const field = useRef<HTMLInputElement>(null);
  // Only when the address changes: an answer that comes in meanwhile must not undo what is being typed.
  useLayoutEffect(() => {
    if (field.current) field.current.value = by;
  }, [by]);
  return (
    <label class="group-by">
      Group by
      <input
        ref={field}
        type="search"
        list="groupings"
        placeholder="project"
        onChange={({ currentTarget }) => amendAddress({ by: currentTarget.value.trim(), rows: undefined })}
      />
      <datalist id="groupings">
        {[...GROUPINGS, "team"].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </label>
  );
}

function Failure({ failure, kept }: { failure: SummaryFailure; kept: Parameters }) {
  const { titleParts, runs, projects, passedOnRetry, lastRunId, lastStartedAt } = failure;
  return (
    <li class="failure">
      <div class="stake">{counted(runs, "run")}</div>
      <div>
        <p>
          <b>{marked(titleParts)}</b>
        </p>
        {passedOnRetry > 0 && <p class="chip">{retried(passedOnRetry)}</p>}
        <p class="facts-line">
          {projects.length > 1 && <span>In {counted(projects.length, "project")}:</span>}
          {projects.slice(0, PROJECTS).map((project) => (
            <a key={project} href={hrefOf("/runs", { ...kept, project, result: "failure" })}>
              {project}
            </a>
          ))}
          {projects.length > PROJECTS && <span>and {projects.length - PROJECTS} more</span>}
          <a href={runHref(lastRunId)}>Latest, {whenOf(lastStartedAt)}</a>
        </p>
      </div>
    </li>
  );
}

function Fix({ fix, kept }: { fix: SummaryFix; kept: Parameters }) {
  const { project = NO_PROJECT, textParts, source, runs, savingMs, lastRunId } = fix;
  return (
    <li>
      <div class="stake">
        {hours(savingMs)}
        <p class="quiet">in {counted(runs, "run")}</p>
      </div>
      <div>
        <p>
          <a class="title" href={hrefOf("/runs", { ...kept, project })}>
            {project}
          </a>{" "}
          {source && <code class="source">{`${source.file}:${source.line}`}</code>}
        </p>
        <p>
          <a href={runHref(lastRunId)}>Latest run</a>: {marked(textParts)}
        </p>
      </div>
    </li>
  );
}

interface RankedProps<Item> {
  title: string;
  /** The parameter that holds how many are shown. */
  name: "failures" | "fixes";
  parameters: Parameters;
  items: Item[];
  count: number;
  none: string;
  notesOn?: (shown: Item[]) => string[];
  children: (item: Item) => ComponentChildren;
}

function Ranked<Item>({ title, name, parameters, items, count, none, notesOn, children }: RankedProps<Item>) {
  const shown = items.slice(0, rowsOf(parameters[name], ITEMS));
  return (
    <section id={name} class="stack">
      <h2>{title}</h2>
      {count > 0 ? <ol class="card fixes">{shown.map(children)}</ol> : <p class="card quiet">{none}</p>}
      {notesOn?.(shown).map((note) => (
        <p key={note} class="note">
          {note}
        </p>
      ))}
      <More shown={shown.length} of={items.length} step={4 * ITEMS} name={name} />
      {count > items.length && (
        <p class="note">Narrow the filters to see the other {(count - items.length).toLocaleString("en")}.</p>
      )}
    </section>
  );
}

function Sums({ summary, filter, parameters }: { summary: Summary; filter: Parameters; parameters: Parameters }) {
  const { from, to, groups, failed, notes, uncounted } = summary;
  // With only its end given, the list of runs would reach further back than the summary does.
  const kept = filter.since || filter.from ? filter : { ...filter, from: new Date(from).toLocaleDateString("sv") };
  const rows = rowsOf(parameters.rows, GROUPS);
  return (
    <>
      <section id="total" class="card">
        <h2>{headline(summary)}</h2>
        <p class="quiet">
          From {whenOf(from)} to {whenOf(to)}. {periodBefore(summary)}
        </p>
        <Phases phases={phasesIn(summary)} timeOf={hours} leastShare={0.01} />
        {notes.length > 0 && <p class="warning">{notes.join(" ")}</p>}
      </section>
      <TimeSpentTable summary={summary} rows={rows} kept={kept} />
      <More shown={rows} of={groups.length} step={50} />
      <div class="ranked">
        <Ranked
          title={TITLES.failures}
          name="failures"
          parameters={parameters}
          items={summary.failures}
          count={summary.failureCount}
          none={failed > 0 ? "The causes of these failures are not known." : "No run failed."}
        >
          {(failure) => <Failure key={failure.title} failure={failure} kept={kept} />}
        </Ranked>
        <Ranked
          title={TITLES.fixes}
          name="fixes"
          parameters={parameters}
          items={summary.fixes}
          count={summary.fixCount}
          notesOn={overlapAmong}
          none={`No fix is known for ${uncounted.fixes > 0 ? "the runs that could be counted" : "these runs"}.`}
        >
          {(fix) => <Fix key={`${fix.project} ${fix.id}`} fix={fix} kept={kept} />}
        </Ranked>
      </div>
    </>
  );
}

export function Overview({ parameters }: { parameters: Parameters }) {
  const { by, from, to, since = "" } = parameters;
  const others = filterIn({ ...parameters, since: undefined });
  // Each link to a group carries a period, which must not cut short the dates that are chosen there.
  const filter = { ...others, since: from || to ? "" : since || USUAL_PERIOD };
  const answer = useAnswer<Summary>(filteredRoute("summary", { ...filter, by }), ({ notAnalysed }) =>
    notAnalysed ? ANALYSING_REFRESH_MS : undefined,
  );
  const isFiltered = queryOf(others) !== "";
  const [isAsked, setAsked] = useState(false);
  return (
    <div class="stack overview">
      <Heading title="Overview" about="Where the time went, what keeps failing, and what to fix first">
        <GroupBy by={by} />
        <select
          aria-label="Time"
          value={filter.since}
          onChange={({ currentTarget }) => amendAddress({ since: currentTarget.value, from: undefined, to: undefined })}
        >
          {!filter.since && <option value="">The dates below</option>}
          {periodOptions(filter.since)}
        </select>
        {isFiltered ? (
          <a href={hrefOf("/overview", { by, since })}>Clear the filters</a>
        ) : (
          <button type="button" aria-expanded={isAsked} onClick={() => setAsked(!isAsked)}>
            Filters
          </button>
        )}
      </Heading>
      {(isAsked || isFiltered) && <Filters filter={others} />}
      <Answered answer={answer} what="the overview">
        {(summary) =>
          summary.runs > 0 ? (
            <Sums summary={summary} filter={filter} parameters={parameters} />
          ) : (
            <Empty title={isFiltered ? "No run matches" : "No run is stored for this time"}>
              {isFiltered ? "Clear the filters" : "Trace some runs with tfwalk run"}, or choose a longer time.
            </Empty>
          )
        }
      </Answered>
    </div>
  );
}
