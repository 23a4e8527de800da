import { errandsNote } from "@tfwalk/present/runs/rows";
import type { RunList } from "@tfwalk/present/runs/types";
import { hrefOf, type Parameters, queryOf } from "../../report/index.ts";
import { useAnswer } from "../api.ts";
import { Filters, filteredRoute, filterIn } from "../parts/filters.tsx";
import { RunsTable } from "../parts/runs-table.tsx";
import { Heading, periodOptions } from "../parts/small.tsx";
import { Answered, Empty } from "../parts/states.tsx";

const PAGE_ROWS = "50";
const REFRESH_MS = 10_000;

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
  const filter = filterIn(parameters);
  const route = filteredRoute("runs", { ...filter, before, limit: PAGE_ROWS, brief: all ? undefined : "1" });
  const answer = useAnswer<RunList>(route, () => (before ? undefined : REFRESH_MS));
  return (
    <div class="stack">
      <Heading title="Runs" about="Newest first. Open one to see why it took so long, or pick two to compare." />
      <Filters filter={filter}>
        <label class="period">
          Time
          <select name="since">
            <option value="">Any</option>
            {periodOptions(filter.since)}
          </select>
        </label>
      </Filters>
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
