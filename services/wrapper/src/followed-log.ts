import type { RunContext } from "@tfwalk/model";
import type { RunDestination } from "@tfwalk/tflog";
import { LogReader, type ReaderOptions, type RunEnd, type RunEvents } from "@tfwalk/tflog";
import { LogTail } from "./log-tail.ts";
import type { Start } from "./spool.ts";
import type { Exit } from "./supervise.ts";

const HEARTBEAT_MS = 500;
/** Then the other logs get their turn. */
const READS_PER_TURN = 16;

export interface Tracing {
  destination: RunDestination;
  readerOptions: ReaderOptions;
  contextOf(start: Start): Promise<RunContext>;
  warn(line: string): void;
}

/** One spool file, on its way to the destination. */
export class FollowedLog {
  readonly start: Start;
  readonly #tracing: Tracing;
  readonly #tail: LogTail;
  readonly #reader: LogReader;
  #context: Promise<RunContext> | undefined;
  #unreadable = false;
  #readAtMs = performance.now();
  #beatAtMs = 0;

  constructor(file: string, start: Start, tracing: Tracing) {
    const { source, secrets = [] } = tracing.readerOptions;
    this.start = start;
    this.#tracing = tracing;
    this.#tail = new LogTail(file);
    this.#reader = new LogReader({
      ...tracing.readerOptions,
      source: `${source}:${file}`,
      secrets: [...secrets, ...start.secrets],
    });
  }

  get runs(): number {
    return this.#reader.stats.runs;
  }

  /** Reads on, and says whether the end of the file was reached. */
  async catchUp(): Promise<boolean> {
    for (let reads = 0; reads < READS_PER_TURN; reads++) {
      const chunk = this.#tail.read();
      if (!chunk) return true;
      this.#readAtMs = performance.now();
      await this.#send(this.#parse(() => this.#reader.push(chunk)));
      if (!this.start.copied) this.#tail.release();
    }
    return false;
  }

  /** Only at the end of the file: a backlog is not a silence. */
  async beat(): Promise<void> {
    const nowMs = performance.now();
    if (nowMs - this.#beatAtMs < HEARTBEAT_MS) return;
    this.#beatAtMs = nowMs;
    await this.#send(this.#parse(() => this.#reader.heartbeat(Math.round(nowMs - this.#readAtMs))));
  }

  /** `exit` is that of the log's own Terraform, if known. */
  async finish(exit: Exit | undefined, interrupted: boolean): Promise<void> {
    while (!(await this.catchUp()));
    const end: RunEnd = { reason: exit ? "exit" : "end_of_log" };
    if (interrupted) end.interrupted = true;
    if (exit?.code !== undefined) end.exitCode = exit.code;
    if (exit?.signal) end.signal = exit.signal;
    if (exit) end.silentMs = Math.max(0, Math.round(exit.atMs - this.#tail.writtenAtMs));
    await this.#send(this.#unreadable ? this.#reader.endRuns(end) : this.#parse(() => this.#reader.finish(end)));
    this.#tail.close();
  }

  /** A log that turns unreadable is still drained, and its run still ends. */
  #parse(read: () => RunEvents[]): RunEvents[] {
    try {
      return this.#unreadable ? [] : read();
    } catch (error) {
      this.#unreadable = true;
      this.#tracing.warn(`the rest of a log was not traced: ${(error as Error).message}`);
      return [];
    }
  }

  async #send(batches: RunEvents[]): Promise<void> {
    if (batches.length === 0) return;
    this.#context ??= this.#tracing.contextOf(this.start);
    await this.#tracing.destination.send(batches, {
      context: await this.#context,
      writtenAtMs: this.#tail.writtenAtMs,
    });
  }
}
