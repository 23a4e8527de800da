import type { PageData, PageRun, PageSpan } from "@tfwalk/present/page/page-types";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type Move, type Parameters, readAddress, writeAddress } from "./address.ts";
import { Job } from "./job.tsx";
import { usePlace } from "./place.ts";
import { keyOf } from "./span-key.ts";
import { Steady, useSteady } from "./steady.tsx";
import { Summary, Tables, Verdict } from "./summary.tsx";
import { around, stretchWithin } from "./time-axis.ts";
import { Waterfall } from "./waterfall.tsx";

const NOWHERE: Parameters = {};

interface ReportProps {
  /** A later state of the same runs keeps the reader's place. */
  data: PageData;
  /** A new object means that the reader has come by a link, or by Back. */
  parameters: Parameters;
  hrefAt: (place: Parameters) => string;
  /** What stands above it, given the run that is shown in full. */
  above?: (run: number) => ComponentChildren;
  /** Controls, which stand beside that run's verdict. */
  children?: ComponentChildren;
}

/** A job or some runs, one of them in full. */
export function Report({ data, parameters, hrefAt, above, children }: ReportProps) {
  const { job, runs, first } = useSteady(data);
  const [visit, setVisit] = usePlace(parameters);
  const usual = useMemo(() => Math.min(first, runs.length - 1), [parameters]);
  const isKnown = visit.run === undefined || Number(visit.run) - 1 in runs;
  const index = visit.run && isKnown ? Number(visit.run) - 1 : usual;
  const run = (runs[index] ?? runs[0]) as PageRun;
  const heading = useRef<HTMLDivElement>(null);
  const { verdict } = job ?? run;
  useLayoutEffect(() => {
    document.title = `${verdict} · tfwalk`;
  }, [verdict]);
  useLayoutEffect(() => {
    if (!isKnown) scrollTo(0, 0);
  }, [visit]);

  const write = (place: Parameters, move: Move, at = index) =>
    writeAddress(hrefAt({ ...place, run: runs.length > 1 ? String(at + 1) : undefined }), move);
  function go(at: number, place: Parameters = {}): void {
    setVisit({ run: String(at + 1), ...place });
    write(place, "jump", at);
  }
  function reveal(span: PageSpan, at = index): void {
    const { critical, minor } = readAddress().parameters;
    const of = runs[at] as PageRun;
    const [from, to] = around([span]);
    // A live run stays in view up to its end, so that it is seen to grow.
    const stretch = stretchWithin(of, [from, of.result === "running" ? (of.spans[0]?.end ?? to) : to]);
    go(at, { span: keyOf(span), critical: span.critical && critical, minor: span.minor ? "1" : minor, ...stretch });
  }
  function open(at: number, span = -1) {
    const wanted = runs[at]?.spans[span];
    if (wanted) return reveal(wanted, at);
    go(at);
    heading.current?.scrollIntoView({ behavior: "smooth" });
  }
  const leading = job?.findings.find((finding) => finding.run === index) ?? run.findings[0];

  return (
    <>
      {above?.(index)}
      {!isKnown && (
        <p class="warning" role="status">
          There is no run {visit.run} here. This is run {index + 1} of {runs.length}.
        </p>
      )}
      {job && <Job job={job} shown={index} open={open} />}
      <div id="run" ref={heading}>
        <Steady key={index}>
          <Verdict of={run} />
        </Steady>
        {runs.length > 1 && (
          <select aria-label="Run" value={index} onChange={({ currentTarget }) => go(currentTarget.selectedIndex)}>
            {runs.map(({ label }, at) => (
              <option key={at} value={at}>
                {label}
              </option>
            ))}
          </select>
        )}
        {children}
      </div>
      <div class="stack" key={index}>
        <Steady>
          <Summary run={run} show={(span) => open(index, span)} />
        </Steady>
        <Waterfall
          run={run}
          visit={isKnown ? visit : NOWHERE}
          takesFocus={visit !== parameters}
          leading={leading?.span ?? 0}
          onMove={write}
          reveal={reveal}
        />
        <Steady>
          <section id="tables" class="tables" aria-label="Tables">
            <Tables tables={run.tables} show={(span) => open(index, span)} />
          </section>
        </Steady>
      </div>
    </>
  );
}
