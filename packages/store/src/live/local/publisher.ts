// Lets `top` and `serve` see the runs of this process. While nobody looks, it only renews a small note. Nothing here
// is waited for by the tracing, and no fault of it is the user's concern: the runs are then not shown.

import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { mkdir, rename, stat, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { LIVE_VERSION, type LiveCommand } from "@tfwalk/model/live-view";
import type { TracedRun } from "@tfwalk/trace";
import pTimeout from "p-timeout";
import { describeGraph, describeRun, ENDED_SHOWN_MS, isShown, type TrackedRun } from "../describe.ts";
import { GRAPH_OF } from "../graph-question.ts";
import { unsentOf } from "../spans.ts";
import { answerOn } from "./answering.ts";
import { liveDirectory, removeFiles, type SpansAnswer, sweep } from "./files.ts";

export interface PublisherOptions {
  state?: string;
  /** Reads every log to its end. Is called before each answer. */
  catchUp?(): Promise<void>;
  /** Throws if the disk cannot spare that much. */
  beforeWrite?(file: string, bytes: number): void;
  /** The saved trace that the latest spans went to. Its name changes as it is closed. */
  savedTrace(): { readonly file?: string } | undefined;
}

interface Published extends TrackedRun {
  trace?: { readonly file?: string };
  /** Where in that file its spans begin. */
  from: number;
  answer?: { value: SpansAnswer; untilMs: number; file?: string };
}

const RENEW_MS = 3000;
/** Runs that begin or end within this time share one writing of the note. */
const GATHER_MS = 100;
const CATCH_UP_MS = 1000;
const NOT_SAVED = "This run's trace could not be saved, so what it has finished is missing here.";

function sizeOf(file?: string): number {
  try {
    return file ? statSync(file).size : 0;
  } catch {
    return 0;
  }
}

export class LivePublisher {
  readonly #options: PublisherOptions;
  readonly #stem: string;
  readonly #runs = new Map<string, Published>();
  #command: LiveCommand | undefined;
  #device: number | undefined;
  #stopAnswering: (() => Promise<void>) | undefined;
  /** The work on files, in order. */
  #turn: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #dueAtMs = Number.POSITIVE_INFINITY;
  #closed = false;

  constructor(options: PublisherOptions) {
    this.#options = options;
    this.#stem = path.join(liveDirectory(options.state), randomBytes(6).toString("hex"));
  }

  /** Call it each time that a run has advanced. `save` gives the spans of that step to the sinks. */
  async advanced(run: TracedRun, hasSpans: boolean, save: () => Promise<void>): Promise<void> {
    if (!isShown(run)) return save();
    const known = this.#runs.get(run.id);
    const published = known ?? { run, heardAtMs: 0, from: 0 };
    published.heardAtMs = Date.now();
    this.#runs.set(run.id, published);
    if (!known || run.ended) this.#renewWithin(GATHER_MS);
    if (published.trace || !hasSpans) return save();

    const before = this.#options.savedTrace();
    const bytesBefore = sizeOf(before?.file);
    await save();
    published.trace = this.#options.savedTrace();
    published.from = published.trace === before ? bytesBefore : 0;
  }

  /** This process wraps a command, which is shown as going on until `close`. */
  wraps({ spanId, startUs }: LiveCommand): void {
    this.#command = { spanId, startUs };
  }

  /** Only when history has the runs, so that none is missing from both. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#timer);
    await this.#turn;
    await this.#withdraw();
  }

  get #hasAny(): boolean {
    return this.#runs.size > 0 || this.#command !== undefined;
  }

  async #withdraw(): Promise<void> {
    const stop = this.#stopAnswering;
    this.#stopAnswering = undefined;
    if (!stop) return;
    await removeFiles(this.#stem);
    await stop();
  }

  #renewWithin(ms: number): void {
    if (this.#closed || this.#dueAtMs <= Date.now() + ms) return;
    clearTimeout(this.#timer);
    this.#dueAtMs = Date.now() + ms;
    this.#timer = setTimeout(() => {
      this.#dueAtMs = Number.POSITIVE_INFINITY;
      this.#turn = this.#turn
        .then(() => this.#renew())
        .catch(() => {})
        .then(() => void (this.#hasAny && this.#renewWithin(RENEW_MS)));
    }, ms).unref();
  }

  async #renew(): Promise<void> {
    for (const [id, { run, heardAtMs }] of this.#runs)
      if (run.ended && Date.now() - heardAtMs > ENDED_SHOWN_MS) this.#runs.delete(id);
    if (!this.#hasAny) return this.#withdraw();
    if (!this.#stopAnswering) {
      const directory = path.dirname(this.#stem);
      await mkdir(directory, { recursive: true, mode: 0o700 });
      this.#device = (await stat(directory)).dev;
      this.#stopAnswering = await answerOn(this.#stem, (question) => this.#answer(question));
      void sweep(directory).catch(() => {});
    }
    const note = this.#told(true);
    this.#options.beforeWrite?.(`${this.#stem}.next`, note.length);
    await writeFile(`${this.#stem}.next`, note, { mode: 0o600 });
    await rename(`${this.#stem}.next`, `${this.#stem}.json`);
  }

  #told(brief: boolean): string {
    const runs = [...this.#runs.values()].map((heard) => describeRun(heard, Date.now(), brief));
    return JSON.stringify({
      version: LIVE_VERSION,
      host: hostname(),
      device: this.#device,
      runs,
      commands: this.#command && [this.#command],
    });
  }

  /** An empty question asks for the runs, a run's id for its spans, and `GRAPH_OF` with one for its apply's graph. */
  async #answer(question: string): Promise<string> {
    const published = this.#runs.get(question.replace(GRAPH_OF, ""));
    if (question && !published) return "";
    if (published && question.startsWith(GRAPH_OF)) return describeGraph(published);
    const caughtUp = this.#options.catchUp?.();
    if (caughtUp) await pTimeout(caughtUp, { milliseconds: CATCH_UP_MS, message: false });
    // History has taken it.
    if (published?.run.ended && published.trace && sizeOf(published.trace.file) === 0) return "";
    return published ? JSON.stringify(this.#spansOf(published)) : this.#told(false);
  }

  #spansOf(published: Published): SpansAnswer {
    const { answer, trace, from } = published;
    const file = trace?.file;
    if (answer && answer.file === file && Date.now() < answer.untilMs) return answer.value;
    const { batch, keptMs } = unsentOf(published);
    if (trace && !file) batch.spans.at(-1)?.attributes["terraform.notes"]?.push(NOT_SAVED);
    const value = { unsent: batch, saved: file ? { file, from, to: sizeOf(file) } : undefined };
    published.answer = { value, file, untilMs: Date.now() + keptMs };
    return value;
  }
}
