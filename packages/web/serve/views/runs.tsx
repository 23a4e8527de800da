import { localZone } from "@tfwalk/model/stored-run";
import { errandsNote } from "@tfwalk/present/runs/rows";
import type { RunList } from "@tfwalk/present/runs/types";
import { useLayoutEffect, useRef } from "preact/hooks";
import { hrefOf, type Parameters, queryOf } from "../../report/index.ts";
import { amendAddress } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { attributesIn } from "../attributes.ts";
import { RunsTable } from "../parts/runs-table.tsx";
import { Heading, periodOptions } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";
import { RESULT_WORDS } from "../words.ts";

const FILTERS = [
  "project",
  "workspace",
  "command",
  "result",
  "where",
  "pullRequest",
  "commit",
  "branch",
  "from",
  "to",
  "since",
];
const PAGE_ROWS = "50";
const REFRESH_MS = 10_000;

const Field = ({ label, name, hint }: { label: string; name: string; hint: string }) => (
  <label>
    {label}
    <input type="search" name={name} placeholder={hint} />
  </label>
);

const DayField = ({ label, name }: { label: string; name: string }) => (
  <label class="day">
    {label}
    <input type="date" name={name} min="2000-01-01" max="9999-12-31" />
  </label>
);

function Filters({ filter }: { filter: Parameters }) {
  const form = useRef<HTMLFormElement>(null);
  const field = (name: string) => form.current?.elements.namedItem(name) as HTMLInputElement;
  // Only when the address changes: a list that comes in meanwhile must not undo what is being typed.
  useLayoutEffect(() => {
    for (const name of FILTERS) if (field(name).value !== (filter[name] ?? "")) field(name).value = filter[name] ?? "";
  }, [queryOf(filter)]);
  const apply = (event: Event) => {
    event.preventDefault();
    // A date changes with each digit of its year.
    if (!form.current?.checkValidity()) return;
    amendAddress({ ...Object.fromEntries(FILTERS.map((name) => [name, field(name).value.trim()])), before: undefined });
  };
  return (
    <form class="filters" ref={form} aria-label="Filters" autocomplete="off" onSubmit={apply} onChange={apply}>
      <Field label="Project" name="project" hint="name, or prefix*" />
      <Field label="Workspace" name="workspace" hint="any" />
      <Field label="Command" name="command" hint="any" />
      <label>
        Result
        <select name="result">
          <option value="">Any</option>
          {Object.entries(RESULT_WORDS).map(([result, words]) => (
            <option key={result} value={result}>
              {words}
            </option>
          ))}
        </select>
      </label>
      <Field label="Attribute" name="where" hint="key=value, …" />
      <Field label="Pull request" name="pullRequest" hint="number" />
      <Field label="Commit" name="commit" hint="hash" />
      <Field label="Branch" name="branch" hint="any" />
      <DayField label="From" name="from" />
      <DayField label="To" name="to" />
      <label class="period">
        Time
        <select name="since">
          <option value="">Any</option>
          {periodOptions(filter.since)}
        </select>
      </label>
      <button type="submit">Filter</button>
    </form>
  );
}

const None = ({ isFiltered }: { isFiltered: boolean }) =>
  isFiltered ? (
    <Empty title="No run matches">
      A project's name must be whole, or end in <code>*</code>. <a href="#/runs">Clear the filters</a> to see every run.
    </Empty>
  ) : (
    <Empty title="No run is stored yet">
      Each run under <code>tfwalk run -- terraform plan</code> is kept here, and so is a log that you give to{" "}
      <code>tfwalk trace</code>.
    </Empty>
  );

export function Runs({ parameters }: { parameters: Parameters }) {
  const { before, pick, all } = parameters;
  const filter = Object.fromEntries(FILTERS.map((name) => [name, parameters[name]]));
  const { where, ...single } = filter;
  const query = queryOf({ ...single, zone: localZone(), before, limit: PAGE_ROWS, brief: all ? undefined : "1" });
  const route = [`runs${query}`, ...attributesIn(where).map((pair) => new URLSearchParams({ where: pair }))].join("&");
  const answer = useAnswer<RunList>(route, () => (before ? undefined : REFRESH_MS));
  return (
    <div class="stack">
      <Heading title="Runs" about="Newest first. Open one to see why it took so long, or pick two to compare." />
      <Filters filter={filter} />
      <Answered answer={answer} what="the runs">
        {({ runs, jobs, errands, next }) => (
          <>
            {runs.length + jobs.length > 0 ? (
              <RunsTable runs={runs} jobs={jobs} kept={{ ...filter, pick, all }} />
            ) : (
              !errands && <None isFiltered={queryOf(filter) !== ""} />
            )}
            <p class="more">
              {errands && (
                <span class="quiet">
                  {errandsNote(errands)}. <a href={hrefOf("/runs", { ...filter, pick, before, all: "1" })}>List them</a>
                </span>
              )}
              {before && <a href={hrefOf("/runs", { ...filter, pick, all })}>Newest runs</a>}
              {next && <a href={hrefOf("/runs", { ...filter, pick, all, before: next })}>Older runs</a>}
            </p>
          </>
        )}
      </Answered>
    </div>
  );
}
