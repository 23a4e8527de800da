import { type Sink, type Span, type SpanBatch, traceLink } from "@tfwalk/model";
import type { TellUser } from "@tfwalk/service/terminal";
import { type Row, rowsOf, time } from "./rows.ts";
import { cut, Tally } from "./tally.ts";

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
    const tally = this.#open.get(runId) ?? new Tally();
    this.#open.set(runId, tally);
    for (const span of spans) tally.add(span);
    const runs = spans.filter((span) => span.type === "run");
    if (runs.length > 0) this.#open.delete(runId);
    return runs.flatMap((run) => this.#describe(run, tally));
  }

  #describe(run: Span, tally: Tally): string[] {
    const result = run.attributes["terraform.result"] ?? "unknown";
    const exitCode = run.attributes["process.exit.code"];
    const rows: Row[] = [
      ...rowsOf(run, tally),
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
