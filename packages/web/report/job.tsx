import { duration } from "@tfwalk/model/phrase";
import type { PageJob, SpanIndex } from "@tfwalk/present/page/page-types";
import { Steady } from "./steady.tsx";
import { Causes, Verdict } from "./summary.tsx";
import { clockTicks } from "./time-axis.ts";

const TICKS = 5;

export function Job({ job, shown, open }: { job: PageJob; shown: number; open(run: number, span?: SpanIndex): void }) {
  const share = (ms: number) => `${(ms / (job.durationMs || 1)) * 100}%`;
  return (
    <section id="job" aria-label="Job">
      <Steady>
        <Verdict of={job} prefix="job-" />
      </Steady>
      <Steady>
        <div class="card">
          <Causes
            of={job}
            id="job-findings"
            title="Findings, by what they cost the job"
            showing={({ run, span }) => (run === undefined ? undefined : () => open(run, span))}
          />
        </div>
      </Steady>
      <div class="card">
        <h2>Runs. Choose one to see it below</h2>
        <div id="job-rows">
          <div class="job-row" aria-hidden="true">
            <span id="job-axis" class="track">
              {/* The last tenth has no room for a label. */}
              {clockTicks(0, job.durationMs * 0.9, TICKS).map((ms) => (
                <span key={ms} style={{ left: share(ms) }}>
                  {ms ? duration(ms) : "0"}
                </span>
              ))}
            </span>
          </div>
          {job.rows.map(({ name, run, start, end, look, text }, at) => {
            const Row = run === undefined ? "div" : "button";
            return (
              <Row
                key={at}
                class={`job-row ${look}`}
                title={`${name}: from ${duration(start)}, ${text}`}
                aria-current={run === shown || undefined}
                onClick={run === undefined ? undefined : () => open(run)}
              >
                <span class="job-name">{name}</span>
                <span class="figures">{text}</span>
                <span class="track">
                  <span style={{ left: share(start), width: share(end - start) }} />
                </span>
              </Row>
            );
          })}
        </div>
        <ul class="legend">
          <li class="critical">critical path</li>
          <li class="pause">on it, outside any run</li>
          <li class="resource">off it</li>
          <li class="failed">failed or unfinished</li>
        </ul>
      </div>
    </section>
  );
}
