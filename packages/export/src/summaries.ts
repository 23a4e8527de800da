import type { TellUser } from "@tfwalk/host/terminal";
import { type ResourceAttributes, type Sink, type Span, type SpanBatch, traceLink } from "@tfwalk/model";
import type { ComparedRun } from "@tfwalk/present/summary";
import {
  cut,
  identityRows,
  JobTally,
  Listed,
  rowsOf,
  type SummaryRow,
  Tally,
  time,
  usualTexts,
} from "@tfwalk/present/summary";
import type { AfterStoring } from "./history/after-storing.ts";
import { compared } from "./history/baselines.ts";
import type { Estimates } from "./history/estimates.ts";

function headline({ name, attributes, startUs, endUs }: Span): string {
  const result = attributes["terraform.result"] ?? "unknown";
  const exitCode = attributes["process.exit.code"];
  return `${cut(name)}: ${result === "unknown" ? "result unknown" : result}${exitCode ? ` (exit ${exitCode})` : ""}, ${time(endUs - startUs)}`;
}

const linesOf = (rows: SummaryRow[]): string[] =>
  rows.flatMap(([label, lines]) => lines.filter(Boolean).map((line) => `  ${label.padEnd(14)} ${line}`));

/** The few lines with which each run ends, or with `oneJob` those with which all of them do. */
export class Summaries {
  readonly #open = new Map<string, Tally>();
  readonly #notesSaid = new Set<string>();
  readonly #traceUrl: string | undefined;
  #job: { tally: JobTally; notes: Listed } | undefined;

  constructor(traceUrl?: string, oneJob = false) {
    this.#traceUrl = traceUrl;
    if (oneJob) this.#job = { tally: new JobTally(), notes: new Listed() };
  }

  /** The lines for the runs, or the job, that these spans end. */
  add({ runId, resource, spans }: SpanBatch): string[] {
    const tally = this.#open.get(runId) ?? new Tally();
    this.#open.set(runId, tally);
    for (const span of spans) tally.add(span);
    const roots = spans.filter(({ type }) => type === "run" || type === "job");
    if (roots.length > 0) this.#open.delete(runId);
    return roots.flatMap((root) => {
      if (root.type === "job") return this.#describeJob(root, resource);
      const notes = this.#newNotes(root);
      if (!this.#job)
        return [headline(root), ...this.#lines(root, resource, [...rowsOf(root, tally), ["note", notes]])];
      this.#job.tally.add(root, tally);
      for (const note of notes) this.#job.notes.add(note);
      return [];
    });
  }

  /** What is known of a job whose own span never came. */
  close(): string[] {
    const tally = this.#job?.tally;
    return tally?.count ? [`${tally.size} traced before tracing stopped`, ...linesOf(tally.rows(undefined))] : [];
  }

  #describeJob(job: Span, resource: ResourceAttributes): string[] {
    if (!this.#job) return [headline(job)];
    const { tally, notes } = this.#job;
    this.#job = undefined;
    return [
      `${headline(job)}, ${tally.size}`,
      ...this.#lines(job, resource, [...tally.rows(job), ["note", notes.lines]]),
    ];
  }

  #lines({ traceId }: Span, resource: ResourceAttributes, rows: SummaryRow[]): string[] {
    return linesOf([...rows, ...identityRows(resource), ["trace", [traceLink(this.#traceUrl, traceId) ?? traceId]]]);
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

/** What history says of a run. */
export interface Remarks {
  usual?: ComparedRun;
  project?: string;
  estimate?: string[];
}

interface HistoryAsker {
  afterStoring: AfterStoring<Remarks>;
  estimates: Estimates;
}

function askAbout(batch: SpanBatch, { afterStoring, estimates }: HistoryAsker): Promise<Remarks | undefined>[] {
  const [estimate, run] = [estimates.add(batch), batch.spans.find(({ type }) => type === "run")];
  if (!run) return [];
  const coarse = run.attributes["terraform.log.coarse"] === true;
  return [
    afterStoring.ask(batch.runId, async (history) => ({
      usual: await compared(history, batch.runId, coarse).catch(() => undefined),
      project: batch.resource["terraform.project"]?.toString(),
      estimate: await estimate?.(history).catch(() => undefined),
    })),
  ];
}

/** A job has one line for each of its plans. */
function estimateTexts(all: (Remarks | undefined)[]): string[] {
  if (all.length === 1) return all[0]?.estimate ?? [];
  const plans = new Listed();
  for (const { project = "", estimate: [first] = [] } of all.filter((each) => each !== undefined))
    if (first) plans.add(`${cut(project)}: ${first}`);
  return plans.lines;
}

/** With `history`, a summary waits for its word on the runs. The spans do not. */
export function summarySink(tellUser: TellUser, traceUrl?: string, oneJob?: boolean, history?: HistoryAsker): Sink {
  const summaries = new Summaries(traceUrl, oneJob);
  let untold: Promise<Remarks | undefined>[] = [];
  let telling = Promise.resolve();
  return {
    async add(batches) {
      for (const batch of batches) {
        if (history) untold.push(...askAbout(batch, history));
        const [first, ...rest] = summaries.add(batch);
        if (first === undefined) continue;
        const judged = Promise.all(untold);
        untold = [];
        telling = telling.then(async () => {
          const remarks = await judged;
          const rows = linesOf([
            ["usual", usualTexts(remarks.map((each) => each?.usual))],
            ["estimate", estimateTexts(remarks)],
          ]);
          for (const line of [first, ...rows, ...rest]) tellUser(line);
        });
      }
    },
    async close() {
      history?.afterStoring.giveUp();
      await telling;
      for (const line of summaries.close()) tellUser(line);
    },
  };
}
