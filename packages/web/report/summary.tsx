import { duration, percent } from "@tfwalk/model/phrase";
import type { PageFinding, PageJob, PageRun, PageTable, PageText, SpanIndex } from "@tfwalk/present/page/page-types";
import { sum } from "d3-array";

type Show = (span: SpanIndex) => void;
/** Gives what a finding's button does, if it has one. */
type Showing = (finding: PageFinding) => (() => void) | undefined;

export const marked = (words: PageText) =>
  words.map((part) => (typeof part === "string" ? part : <code>{part.literal}</code>));
const plain = (words: PageText) => words.map((part) => (typeof part === "string" ? part : part.literal)).join("");

export const Verdict = ({ of, prefix = "" }: { of: PageRun | PageJob; prefix?: string }) => (
  <>
    <h1 id={`${prefix}verdict`} class="verdict" data-result={of.result}>
      {of.verdict}
    </h1>
    <p id={`${prefix}headline`}>{of.headline}</p>
  </>
);

export const Findings = ({ findings, showing }: { findings: PageFinding[]; showing?: Showing }) => (
  <ol class="findings">
    {findings.map((finding, at) => {
      const { stake, share, failure, title, source, details, advice } = finding;
      const show = showing?.(finding);
      return (
        <li key={at} class={failure ? "failure" : undefined}>
          <div class="stake">
            {stake}
            <div class="meter">
              <div style={{ width: `${share * 100}%` }} />
            </div>
          </div>
          <div>
            <b>{marked(title)}</b>
            {source && <code class="source">{source}</code>}
            <p class="explanation">{marked(details)}</p>
            {advice && <p class="advice">{marked(advice)}</p>}
          </div>
          {show && (
            <button type="button" class="link" aria-label={`Show in the waterfall: ${plain(title)}`} onClick={show}>
              Show
            </button>
          )}
        </li>
      );
    })}
  </ol>
);

/** Why it failed, what to do, and then the other findings under their `title`. */
export function Causes(props: { of: PageRun | PageJob; id: string; title: string; showing: Showing }) {
  const { result, warnings, findings, failures, fixes, notes } = props.of;
  const first = fixes.length > 0 ? failures : 0;
  return (
    <>
      <p class="warning">{warnings.join(" ") || undefined}</p>
      <div id={props.id}>
        {first > 0 && <h2>{result === "running" ? "Where it is now" : "Why it did not finish"}</h2>}
        {first > 0 && <Findings findings={findings.slice(0, first)} showing={props.showing} />}
        {fixes.length > 0 && <h2>What to do, by the time that it saves</h2>}
        {fixes.length > 0 && (
          <ol class="fixes">
            {fixes.map(({ saving, text, source }, at) => (
              <li key={at}>
                <div class="stake">{saving}</div>
                <div>
                  <span class="advice">{marked(text)}</span>
                  {source && <code class="source">{source}</code>}
                </div>
              </li>
            ))}
          </ol>
        )}
        <h2>{props.title}</h2>
        <Findings findings={findings.slice(first)} showing={props.showing} />
      </div>
      {notes.length > 0 && <p class="note">{notes.join(" ")}</p>}
    </>
  );
}

interface PhasesProps {
  phases: { phase: string; label: string; ms: number }[];
  timeOf?: (ms: number) => string;
}

function sharesOf({ phases, timeOf = duration }: PhasesProps) {
  const wholeMs = sum(phases, ({ ms }) => ms);
  return phases.map(({ phase, label, ms }) => ({
    phase,
    share: ms / wholeMs,
    words: `${label} ${timeOf(ms)}${ms / wholeMs >= 0.01 ? ` (${percent(ms, wholeMs)})` : ""}`,
  }));
}

export const PhaseBar = (props: PhasesProps) => (
  <div class="phase-bar" aria-hidden="true">
    {sharesOf(props).map(({ phase, share, words }) => (
      <div key={phase} data-phase={phase} title={words} style={{ flexGrow: share * 100 }} />
    ))}
  </div>
);

/** The legend leaves out the phases with less than `leastShare` of the time. */
export const Phases = ({ leastShare = 0, ...props }: PhasesProps & { leastShare?: number }) => (
  <>
    <PhaseBar {...props} />
    <ul id="phases" class="legend">
      {sharesOf(props)
        .filter(({ share }) => share >= leastShare)
        .map(({ phase, share, words }) => (
          <li key={phase} data-phase={phase} class={share >= 0.1 ? "large" : undefined}>
            {words}
          </li>
        ))}
    </ul>
  </>
);

export function Summary({ run, show }: { run: PageRun; show: Show }) {
  const showing: Showing = ({ span }) => (span === undefined ? undefined : () => show(span));
  return (
    <section id="summary" class="card">
      <Causes of={run} id="findings" title="Findings, by the wall time at stake" showing={showing} />
      <h2>Where the wall time went</h2>
      <Phases phases={run.phases} />
      {run.usage && (
        <p id="usage" class="note">
          {marked(run.usage.text)}
        </p>
      )}
    </section>
  );
}

function Table({ head, rows, notes, show }: PageTable & { show?: Show }) {
  const classOf = (column: number) => (head[column]?.figures ? "figures" : undefined);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a narrow screen scrolls it, which a keyboard must be able to do
    <div class="card" tabIndex={0}>
      <table>
        <tr>
          {head.map(({ title }, column) => (
            <th key={column} class={classOf(column)}>
              {title}
            </th>
          ))}
        </tr>
        {rows.map(({ cells, span }, at) => (
          <tr key={at}>
            {cells.map((words, column) => (
              <td key={column} class={classOf(column)}>
                {column === 0 && span !== undefined && show ? (
                  <button type="button" class="link" onClick={() => show(span)}>
                    {marked(words)}
                  </button>
                ) : (
                  marked(words)
                )}
              </td>
            ))}
          </tr>
        ))}
      </table>
      {notes.length > 0 && <p class="note">{notes.join(" ")}</p>}
    </div>
  );
}

export const Tables = ({ tables, show }: { tables: PageTable[]; show?: Show }) =>
  tables.map((table) => <Table key={table.head[0]?.title} {...table} show={show} />);
