import { duration } from "@tfwalk/model/phrase";
import type { PageRun, PageSpan } from "@tfwalk/present/page/page-types";
import { sum } from "d3-array";
import { type ComponentChildren, Fragment } from "preact";

/** A term with no value is left out. */
const Terms = ({ look, terms }: { look: string; terms: ComponentChildren[][] }) => (
  <dl class={look}>
    {terms.map(
      ([term, value]) =>
        value !== undefined && (
          <Fragment key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </Fragment>
        ),
    )}
  </dl>
);

export function Details({ run, span, reveal }: { run: PageRun; span: PageSpan; reveal: (span: PageSpan) => void }) {
  const { start, end, queued, paused, throttled, cpuMs } = span;
  const awaited = run.spans[span.awaited ?? -1];
  const factsOf = (facts: number[]) => <Terms look="facts" terms={facts.map((fact) => run.facts[fact] ?? [])} />;
  const times = [
    [span.open ? "Open for" : "Took", `${duration(end - start)}${span.critical ? ", on the critical path" : ""}`],
    ["Queued", queued && duration(queued)],
    ["Back-off", paused && `${duration(paused)} before it`],
    ["Throttled", throttled && duration(sum(throttled, ([from, to]) => to - from))],
    ["Processor", cpuMs === undefined ? undefined : duration(cpuMs)],
    ["Began at", duration(start)],
    // No line of the log tells of a process.
    ["Log line", span.look === "process" ? undefined : span.line],
    [
      "Waited on",
      awaited && (
        <button type="button" class="link" onClick={() => reveal(awaited)}>
          {awaited.name}
        </button>
      ),
    ],
  ];
  return (
    <>
      <h3>{span.name}</h3>
      {span.error && <p class="error">{span.error}</p>}
      {span.unfinished && <p class="error">Still open when the log ended.</p>}
      <Terms look="times" terms={times} />
      {span.events?.map(({ name, at, facts }, place) => (
        <Fragment key={place}>
          <h4>{`${name}, at ${duration(at)}`}</h4>
          {factsOf(facts)}
        </Fragment>
      ))}
      {factsOf(span.facts)}
    </>
  );
}
