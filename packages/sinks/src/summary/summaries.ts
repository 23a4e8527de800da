import { type Sink, type Span, type SpanBatch, traceLink } from "@tfwalk/model";
import type { TellUser } from "@tfwalk/service/terminal";
import prettyMilliseconds from "pretty-ms";

const SHOWN = 3;
const MAX_TEXT_LENGTH = 200;

interface Timed {
  name: string;
  us: number;
}

/** What is kept of an open run. Its size does not depend on the number of spans. */
interface Tally {
  slowest: Timed[];
  inits: Map<string, { count: number; us: number; longestUs: number }>;
  errors: Listed;
  unfinished: Listed;
  alerts: Listed;
  throttled: number;
}

/** The first few, and how many there were. */
class Listed {
  readonly shown: string[] = [];
  count = 0;

  add(text: string): void {
    this.count++;
    if (this.shown.length < SHOWN) this.shown.push(text);
  }

  get lines(): string[] {
    return this.count > SHOWN ? [...this.shown, `and ${this.count - SHOWN} more`] : this.shown;
  }
}

const time = (us: number): string => prettyMilliseconds(Math.round(us / 1000));
const cut = (text: string): string => (text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text);
const plural = (count: number, one: string, many: string): string => `${count} ${count === 1 ? one : many}`;

/** A resource is visited by each walk; only its longest visit is listed. */
function rank(slowest: Timed[], visit: Timed): void {
  if (visit.us < 1000 || (slowest.length === SHOWN && visit.us <= (slowest.at(-1)?.us ?? 0))) return;
  const known = slowest.find(({ name }) => name === visit.name);
  if (known) known.us = Math.max(known.us, visit.us);
  else slowest.push(visit);
  slowest.sort((a, b) => b.us - a.us).splice(SHOWN);
}

function count(tally: Tally, span: Span): void {
  const { attributes } = span;
  const us = span.endUs - span.startUs;
  for (const event of span.events) {
    const sentence = event.attributes["terraform.alert.summary"];
    if (sentence) tally.alerts.add(String(sentence));
  }
  if (span.type === "http" && attributes["terraform.throttled"]) tally.throttled++;
  if (span.type === "provider_init") {
    const provider = String(attributes["terraform.provider"] ?? "unknown");
    const init = tally.inits.get(provider) ?? { count: 0, us: 0, longestUs: 0 };
    tally.inits.set(provider, { count: init.count + 1, us: init.us + us, longestUs: Math.max(init.longestUs, us) });
  }
  if (span.type !== "vertex") return;
  const address = attributes["terraform.address"];
  const outcome = attributes["terraform.outcome"];
  if (address) rank(tally.slowest, { name: cut(String(address)), us });
  if (!address && attributes["terraform.vertex.kind"] !== "provider") return;
  if (outcome === "error") tally.errors.add(cut(`${span.name}: ${span.error ?? ""}`));
  if (outcome === "unfinished" && us > 0) tally.unfinished.add(cut(span.name));
}

function initLine({ inits }: Tally): string {
  return [...inits]
    .filter(([, { us }]) => us >= 1000)
    .sort(([, a], [, b]) => b.us - a.us)
    .slice(0, SHOWN)
    .map(([name, { count, us, longestUs }]) =>
      count === 1 ? `${name} ${time(us)}` : `${name} ${time(us)} in ${count} launches (longest ${time(longestUs)})`,
    )
    .join(", ");
}

/** Whether a run's own status says more than its result and exit code do. */
const explains = (run: Span): boolean =>
  run.attributes["terraform.result"] !== "cancellation" &&
  !/^(exit status|failed$|the log stops)/.test(run.error ?? "");

/** The few lines with which each run ends. */
export class Summaries {
  readonly #open = new Map<string, Tally>();
  readonly #notesSaid = new Set<string>();
  readonly #traceUrl: string | undefined;

  constructor(traceUrl?: string) {
    this.#traceUrl = traceUrl;
  }

  /** The lines for the runs that these spans end. */
  add({ runId, spans }: SpanBatch): string[] {
    const tally = this.#open.get(runId) ?? {
      slowest: [],
      inits: new Map(),
      errors: new Listed(),
      unfinished: new Listed(),
      alerts: new Listed(),
      throttled: 0,
    };
    this.#open.set(runId, tally);
    for (const span of spans) count(tally, span);
    const runs = spans.filter((span) => span.type === "run");
    if (runs.length > 0) this.#open.delete(runId);
    return runs.flatMap((run) => this.#describe(run, tally));
  }

  #describe(run: Span, tally: Tally): string[] {
    const result = run.attributes["terraform.result"] ?? "unknown";
    const exitCode = run.attributes["process.exit.code"];
    const rows: [label: string, lines: string[]][] = [
      ["failed", tally.errors.count === 0 && explains(run) ? [cut(run.error ?? "")] : tally.errors.lines],
      ["unfinished", [tally.unfinished.lines.join(", ")]],
      ["slowest", [tally.slowest.map(({ name, us }) => `${name} ${time(us)}`).join(", ")]],
      ["provider init", [initLine(tally)]],
      ["throttled", tally.throttled > 0 ? [plural(tally.throttled, "API call", "API calls")] : []],
      ["alert", tally.alerts.lines],
      ["note", this.#newNotes(run)],
      ["trace", [traceLink(this.#traceUrl, run.traceId) ?? run.traceId]],
    ];
    return [
      `${cut(run.name)}: ${result === "unknown" ? "result unknown" : result}${exitCode ? ` (exit ${exitCode})` : ""}, ${time(run.endUs - run.startUs)}`,
      ...rows.flatMap(([label, lines]) => lines.filter(Boolean).map((line) => `  ${label.padEnd(14)} ${line}`)),
    ];
  }

  /** A file of twenty debug-level runs says once what trace level would add. */
  #newNotes(run: Span): string[] {
    const notes = run.attributes["terraform.notes"];
    const fresh = [...new Set(Array.isArray(notes) ? notes : [])].filter((note) => !this.#notesSaid.has(note));
    // `tail` lives for months.
    if (this.#notesSaid.size > 1000) this.#notesSaid.clear();
    for (const note of fresh) this.#notesSaid.add(note);
    return fresh;
  }
}

export function summarySink(tellUser: TellUser, traceUrl?: string): Sink {
  const summaries = new Summaries(traceUrl);
  return {
    async add(batches) {
      for (const line of batches.flatMap((batch) => summaries.add(batch))) tellUser(line);
    },
    close: async () => {},
  };
}
