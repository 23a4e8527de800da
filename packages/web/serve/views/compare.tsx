import { max, sum } from "d3-array";
import { duration, Findings, type PageDiff, type Parameters, queryOf, Tables } from "../../report/index.ts";
import type { DiffAnswer, Side } from "../../src/answers.ts";
import { runHref } from "../addresses.ts";
import { useAnswer } from "../api.ts";
import { Heading, Result } from "../parts/small.tsx";
import { Answered } from "../parts/states.tsx";
import { seriesName, shortCommit, whenOf } from "../words.ts";

const totalMs = ({ phases }: Side): number => sum(phases, ({ ms }) => ms);

/** Where each run's wall time went, to one scale. */
function Sides({ sides }: { sides: Side[] }) {
  const wholeMs = max(sides, totalMs) || 1;
  const visible = sides.flatMap(({ phases }) => phases).filter(({ ms }) => ms > wholeMs / 200);
  return (
    <div class="card sides">
      {sides.map(({ role, run, phases }) => (
        <div key={role}>
          <p class="facts-line">
            <b class="role">{role}</b>
            <a class="title" href={runHref(run.id)}>
              {seriesName(run)}
            </a>
            <span>{whenOf(run.startedAt)}</span>
            {run.commit && <code>{shortCommit(run.commit)}</code>}
            <Result result={run.result} />
            <b>{duration(run.durationMs)}</b>
          </p>
          <div class="phase-bar" aria-hidden="true">
            {phases.map(({ phase, label, ms }) => (
              <div
                key={phase}
                data-phase={phase}
                title={`${label} ${duration(ms)}`}
                style={{ width: `${(ms / wholeMs) * 100}%` }}
              />
            ))}
          </div>
        </div>
      ))}
      <ul class="legend">
        {[...new Map(visible.map(({ phase, label }) => [phase, label]))].map(([phase, label]) => (
          <li key={phase} data-phase={phase}>
            {label}{" "}
            {sides.map(({ phases }) => duration(phases.find((each) => each.phase === phase)?.ms ?? 0)).join(" → ")}
          </li>
        ))}
      </ul>
    </div>
  );
}

function Section({ section }: { section: PageDiff["sections"][number] }) {
  return (
    <section class="stack">
      {section.title && <h2>{section.title}</h2>}
      <Tables tables={section.tables} />
      <div class="card" hidden={section.findings.length === 0}>
        <h2>{section.findingsTitle}</h2>
        <Findings findings={section.findings} />
      </div>
      {section.notes.length > 0 && <p class="quiet">{section.notes.join(" ")}</p>}
    </section>
  );
}

export function Compare({ parameters: { before, after, baseline, order } }: { parameters: Parameters }) {
  const answer = useAnswer<DiffAnswer>(`page/diff${queryOf({ before, after, baseline, order })}`);
  return (
    <div class="stack">
      <Answered answer={answer} what="the comparison">
        {({ diff, sides }) => (
          <>
            <Heading title={diff.title} about={diff.notes.join(" ")} />
            <p class="warning" hidden={diff.warnings.length === 0}>
              {diff.warnings.join(" ")}
            </p>
            <Sides sides={sides} />
            {diff.sections.map((section, at) => (
              <Section key={at} section={section} />
            ))}
          </>
        )}
      </Answered>
    </div>
  );
}
