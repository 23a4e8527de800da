import type { ReaderOptions, RunDestination, RunEnd, RunEvents } from "@tfwalk/log";
import type { RunContext } from "@tfwalk/model";
import { Cursor } from "@tfwalk/tailer/cursor";
import { LiveReader } from "@tfwalk/tailer/live-reader";
import type { Start } from "./describe-start.ts";
import type { KeptLog } from "./kept-log.ts";
import { Marks } from "./spool/marks.ts";
import type { Spool } from "./spool/spool.ts";
import type { Exit } from "./supervise.ts";
import { WatchedProcesses } from "./watched-processes.ts";

const HEARTBEAT_MS = 500;
/** Then the other logs get their turn. */
const READS_PER_TURN = 4;

export interface Tracing {
  destination: Pick<RunDestination, "send">;
  readerOptions: ReaderOptions;
  contextOf(start: Start): Promise<RunContext>;
  keep?(id: string, start: Start): KeptLog;
  /** Every log has been read to its end, and no Terraform is waiting for an answer. */
  onPromptClear(): void;
  warn(line: string): void;
}

/** One spool file, on its way to the destination. */
export class FollowedLog {
  readonly start: Start;
  /** Terraform has asked a question, and its cursor is on that line. */
  prompting = false;
  readonly #spool: Spool;
  readonly #tracing: Tracing;
  readonly #cursor: Cursor;
  readonly #marks: Marks;
  readonly #reader: LiveReader;
  readonly #processes: WatchedProcesses;
  readonly #kept: KeptLog | undefined;
  #context: Promise<RunContext> | undefined;
  #cut = false;
  #readAtMs = performance.now();
  #writtenAtMs: number;

  constructor(spool: Spool, id: string, start: Start, tracing: Tracing) {
    const { source, secrets = [] } = tracing.readerOptions;
    const file = spool.file(id, "log");
    // A shim knows the directory better than the log does.
    const ignoreChdir = tracing.readerOptions.ignoreChdir || start.pid !== undefined;
    this.start = start;
    this.#spool = spool;
    this.#tracing = tracing;
    this.#cursor = Cursor.at(file, 0);
    this.#marks = new Marks(spool.file(id, "marks"));
    this.#kept = tracing.keep?.(id, start);
    this.#writtenAtMs = this.#cursor.stat().mtimeMs;
    this.#reader = new LiveReader({
      reader: {
        ...tracing.readerOptions,
        source: `${source}:${file}`,
        secrets: [...secrets, ...start.secrets],
        ignoreChdir,
      },
      heartbeatMs: HEARTBEAT_MS,
      onUnreadable: (reason) => tracing.warn(`the rest of a log was not traced: ${reason}`),
    });
    this.#processes = new WatchedProcesses(file, this.#marks, this.#reader, tracing.warn);
  }

  get runs(): number {
    return this.#reader.runs;
  }

  /** Reads on, and says whether the end of the file was reached. One that turns unreadable is still drained. */
  async catchUp(): Promise<boolean> {
    for (let reads = 0; reads < READS_PER_TURN && !this.#cut; reads++) {
      const bytes = this.#cursor.next();
      const { mtimeMs } = this.#cursor.stat();
      // After the read: the guard stops the tracing before it empties a log.
      if (!bytes || !this.#spool.tracing) {
        this.#cut = true;
        await this.#send(this.#reader.giveUp());
      } else if (bytes.length === 0) {
        return true;
      } else {
        // Freeing space sets the file's time too, but only just after a read.
        this.#writtenAtMs = mtimeMs;
        this.#readAtMs = performance.now();
        this.#kept?.write(bytes);
        const batches = [...(await this.#processes.beforeLines()), ...this.#reader.push(bytes)];
        this.#marks.set("traced", this.#cursor.offset);
        await this.#send(batches);
      }
    }
    return this.#cut;
  }

  async sample(): Promise<void> {
    await this.#send(await this.#processes.sample());
  }

  /** Only at the end of the file: a backlog is not a silence. */
  async beat(): Promise<void> {
    await this.#send(this.#reader.heartbeat(performance.now() - this.#readAtMs));
  }

  /** `exit` is that of the log's own Terraform, if known. */
  async finish(exit: Exit | undefined, interrupted: boolean): Promise<void> {
    while (!(await this.catchUp()));
    // A shim that has recorded no exit was killed, or its Terraform is still at work. Neither is a success.
    const end: RunEnd = { reason: exit ? "exit" : this.start.pid === undefined ? "end_of_log" : "abandoned" };
    if (interrupted) end.interrupted = true;
    if (exit?.code !== undefined) end.exitCode = exit.code;
    if (exit?.signal) end.signal = exit.signal;
    const observed = await this.#processes.finish(exit);
    const lastedUntilMs = exit?.atMs ?? this.#processes.seenAtMs;
    if (lastedUntilMs) end.silentMs = Math.max(0, Math.round(lastedUntilMs - this.#writtenAtMs));
    const batches = [...observed, ...this.#reader.finish(end)];
    if (exit && this.#reader.givenUp) endAt(batches, exit.atMs);
    await this.#send(batches);
    this.#kept?.close(!this.#cut);
    this.#cursor.close();
    this.#marks.close();
  }

  async #send(batches: RunEvents[]): Promise<void> {
    if (batches.length === 0) return;
    for (const event of batches.flatMap(({ events }) => events)) {
      if (event.kind === "step") this.prompting = event.step === "approval";
      else if (event.kind === "end" || event.kind === "walk") this.prompting = false;
    }
    this.#context ??= this.#tracing.contextOf(this.start);
    await this.#tracing.destination.send(batches, { context: await this.#context, writtenAtMs: this.#writtenAtMs });
  }
}

/** The file's time says nothing of the last line that was traced, when later ones were not. Its own stamp does. */
function endAt(batches: RunEvents[], atMs: number): void {
  for (const event of batches.flatMap(({ events }) => events)) {
    if (event.kind === "end") event.silentMs = Math.max(0, Math.round(atMs - event.t / 1000));
  }
}
