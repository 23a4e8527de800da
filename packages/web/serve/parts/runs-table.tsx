import { shortId } from "@tfwalk/model";
import { jobSummary, jobTitle, rowsOf } from "@tfwalk/present/runs/rows";
import type { ListedJob, ListedRun } from "@tfwalk/present/runs/types";
import { duration, hrefOf, type Parameters } from "../../report/index.ts";
import { amendAddress, runHref } from "../addresses.ts";
import { withAttribute } from "../attributes.ts";
import { NO_PROJECT, seriesName, seriesWords, shortCommit, whenOf } from "../words.ts";
import { Meter, Outside, Result } from "./small.tsx";

const ATTRIBUTES_SHOWN = 2;

function Whose({ run, inJob, kept }: Pick<RunRowProps, "run" | "inJob" | "kept">) {
  const { id, pullRequest, branch, commit, attributes, jobId, ciUrl } = run;
  const narrowed = (more: Parameters) => hrefOf("/runs", { ...kept, ...more });
  const pairs = Object.entries(attributes).map((pair) => pair.join("="));
  return (
    <p class="facts-line">
      {pullRequest && <a href={narrowed({ pullRequest })}>#{pullRequest}</a>}
      {branch && (
        <a class="branch" title={`Branch ${branch}`} href={narrowed({ branch })}>
          {branch}
        </a>
      )}
      {commit && (
        <a title="Commit" href={narrowed({ commit })}>
          <code>{shortCommit(commit)}</code>
        </a>
      )}
      {pairs.slice(0, ATTRIBUTES_SHOWN).map((where) => (
        <a key={where} href={narrowed({ where: withAttribute(kept.where, where) })}>
          {where}
        </a>
      ))}
      {jobId && !inJob && <a href={runHref(id, { job: "1" })}>whole job</a>}
      <Outside href={ciUrl}>CI job</Outside>
    </p>
  );
}

/** The runs that are picked are in the address, so they stay picked through another filter or page. */
function Picked({ ids }: { ids: string[] }) {
  const [before, after] = ids;
  return (
    <p class="picked" role="status">
      {ids.length > 0 && (
        <>
          <span>{after ? "Two runs are picked." : "Pick one more run to compare it with."}</span>
          {after && (
            <a class="button" href={hrefOf("/diff", { before, after, order: "time" })}>
              Compare
            </a>
          )}
          <button type="button" onClick={() => amendAddress({ pick: undefined }, "zooming")}>
            Clear
          </button>
        </>
      )}
    </p>
  );
}

function Outcome({ of, longestMs }: { of: ListedRun | ListedJob; longestMs: number }) {
  return (
    <>
      <td class="when">
        <time dateTime={of.startedAt} title={of.startedAt}>
          {whenOf(of.startedAt)}
        </time>
      </td>
      <td>
        <Result result={of.result} />
      </td>
      <td class="took">
        <span class="figures">{duration(of.durationMs)}</span>
        <Meter part={of.durationMs} whole={longestMs} />
      </td>
    </>
  );
}

function JobRow({ job, longestMs }: { job: ListedJob; longestMs: number }) {
  return (
    <tr class="of-job">
      <td class="pick" />
      <td class="which">
        <a class="title" href={runHref(job.lastRunId, { job: "1" })}>
          {job.project} <span class="quiet">{jobTitle(job)}</span>
        </a>
      </td>
      <Outcome of={job} longestMs={longestMs} />
      <td class="finding">{jobSummary(job)}</td>
    </tr>
  );
}

interface RunRowProps {
  run: ListedRun;
  among: ListedRun[];
  inJob: boolean;
  longestMs: number;
  kept: Parameters;
  picked: boolean;
  toggle(id: string): void;
}

function RunRow({ run, among, inJob, longestMs, kept, picked, toggle }: RunRowProps) {
  return (
    <tr class={[inJob && "in-job", picked && "chosen"].filter(Boolean).join(" ") || undefined}>
      <td class="pick">
        <input
          type="checkbox"
          aria-label={`Pick ${seriesName(run)} ${shortId(run.id)} to compare`}
          checked={picked}
          onInput={() => toggle(run.id)}
        />
      </td>
      <td class="which">
        <a class="title" href={runHref(run.id)}>
          {run.project ?? NO_PROJECT} <span class="quiet">{seriesWords(run, among)}</span>
        </a>
        <Whose run={run} inJob={inJob} kept={kept} />
      </td>
      <Outcome of={run} longestMs={longestMs} />
      <td class="finding">
        {run.finding?.title ?? <span class="quiet">{run.notAnalysed ? "Not analysed" : "Nothing stands out"}</span>}
      </td>
    </tr>
  );
}

interface RunsTableProps {
  runs: ListedRun[];
  jobs?: ListedJob[];
  /** The filters that chose these runs, and the `pick`. A link in a row adds to them. */
  kept: Parameters;
}

export function RunsTable({ runs, jobs, kept }: RunsTableProps) {
  const rows = rowsOf({ runs, jobs });
  const picked = kept.pick?.split(",").filter(Boolean) ?? [];
  const toggle = (id: string) => {
    const ids = picked.includes(id) ? picked.filter((other) => other !== id) : [...picked.slice(-1), id];
    amendAddress({ pick: ids.join() }, "zooming");
  };
  const longestMs = Math.max(...rows.map((row) => (row.job ?? row.run).durationMs));
  return (
    <>
      <div class="card flush">
        <table class="list runs">
          <thead>
            <tr>
              <th>
                <span class="unseen">Pick to compare</span>
              </th>
              <th>Run</th>
              <th>Began</th>
              <th>Result</th>
              <th>Took</th>
              <th>First finding</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) =>
              row.job ? (
                <JobRow key={`job ${row.job.id}`} job={row.job} longestMs={longestMs} />
              ) : (
                <RunRow
                  among={runs}
                  key={row.run.id}
                  {...row}
                  longestMs={longestMs}
                  kept={kept}
                  picked={picked.includes(row.run.id)}
                  toggle={toggle}
                />
              ),
            )}
          </tbody>
        </table>
      </div>
      <Picked ids={picked} />
    </>
  );
}
