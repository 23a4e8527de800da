import type { SpanBatch } from "@tfwalk/model";
import { createSender, Delivery, encodeLines, type OtlpTarget, openTraceFile, type TraceFile } from "@tfwalk/otlp";
import { reasonOf, type TellUser } from "@tfwalk/service/terminal";
import { quote } from "shlex";
import type { OutputOptions } from "./options.ts";
import { SavedTrace, tracesDirectory } from "./saved-traces.ts";
import { Summaries } from "./summary.ts";

export interface TraceOutputOptions extends OutputOptions {
  state?: string;
  target?: OtlpTarget;
  /** Add to `--out` instead of replacing it. */
  append?: boolean;
  /** The spans come from these saved traces, so they need not be saved again. */
  savedAs?: string[];
  tellUser: TellUser;
  /** `--out` has been given up. The other outputs go on. */
  onOutFault(error: Error): void;
}

/** Where finished spans go: the state directory, `--out`, the backend and the summary. No one of them stops another. */
export class TraceOutput {
  readonly delivery: Delivery | undefined;
  readonly #options: TraceOutputOptions;
  readonly #summaries: Summaries;
  /** Saved traces with spans that the backend did not get, since the last warning. */
  readonly #unsent = new Set<SavedTrace>();
  #out: TraceFile | "failed" | undefined;
  #saved: SavedTrace | "failed" | undefined;
  #lostAndSaid = 0;

  constructor(options: TraceOutputOptions) {
    this.#options = options;
    this.#summaries = new Summaries(options.traceUrl);
    this.delivery = options.target && new Delivery(createSender(options.target));
  }

  /** Resolves once the spans are on disk. It does not wait for the backend. */
  async add(batch: SpanBatch): Promise<void> {
    if (batch.spans.length === 0) return;
    for (const line of encodeLines(batch)) {
      await this.#save(line);
      await this.#writeOut(line);
    }
    const saved = this.#saved;
    this.delivery?.add(batch, () => saved instanceof SavedTrace && this.#unsent.add(saved));
    if (!this.#options.quiet) for (const line of this.#summaries.add(batch)) this.#options.tellUser(line);
  }

  /** Ends the saved trace; later spans begin another. Says what the backend has lost since the last time. */
  endSavedTrace(): string | undefined {
    const saved = this.#saved instanceof SavedTrace ? this.#saved : undefined;
    this.#saved = undefined;
    for (const trace of this.#unsent) this.#attempt(() => trace.markUnsent());
    this.#attempt(() => saved?.close());
    this.#warnOfLoss();
    return saved?.file;
  }

  /** Waits for the backend until the signal. Whether the backend, if there is one, has everything. */
  async close(giveUp: AbortSignal): Promise<boolean> {
    const { out, target, quiet, tellUser } = this.#options;
    try {
      if (typeof this.#out === "object") this.#out.close();
    } catch (cause) {
      this.#outFailed(cause);
    }
    await this.delivery?.drainTo(0, giveUp);
    this.delivery?.stop();
    const file = this.endSavedTrace();
    if (file && !quiet && !out && !target) tellUser(`saved as ${file}; "tfwalk report" explains it`);
    return !this.delivery?.lost;
  }

  async #save(line: string): Promise<void> {
    if (this.#saved === "failed" || this.#options.savedAs) return;
    let saved = this.#saved;
    try {
      saved ??= new SavedTrace(this.#options.state);
      this.#saved = saved;
      await saved.write(line);
    } catch (error) {
      this.#saved = "failed";
      this.#warnOfState(error);
      // Half a trace is of no use, and the disk that it filled may be the one that Terraform needs.
      this.#attempt(() => saved?.discard());
    }
  }

  /** Opened at the first span, so that a mistyped input leaves the file as it was. */
  async #writeOut(line: string): Promise<void> {
    const { out, append } = this.#options;
    if (!out || this.#out === "failed") return;
    try {
      this.#out ??= openTraceFile(out, append ? "a" : "w");
      await this.#out.write(line);
    } catch (cause) {
      this.#outFailed(cause);
    }
  }

  #outFailed(cause: unknown): void {
    this.#out = "failed";
    this.#options.onOutFault(new Error(`cannot write ${this.#options.out}: ${reasonOf(cause)}`, { cause }));
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#warnOfState(error);
    }
  }

  #warnOfState(error: unknown): void {
    this.#options.tellUser(
      `warning: cannot save the trace in ${tracesDirectory(this.#options.state)}: ${reasonOf(error)}`,
    );
  }

  #warnOfLoss(): void {
    const { target, savedAs, tellUser } = this.#options;
    const lost = this.delivery?.lost;
    if (!target || !lost || lost.count === this.#lostAndSaid) return;
    const files = savedAs ?? [...this.#unsent].map((trace) => trace.file);
    const grpcPort = target.protocol !== "grpc" && /:4317(\/|$)/.test(target.label);
    const hint = grpcPort ? " Port 4317 is usually gRPC: set OTEL_EXPORTER_OTLP_PROTOCOL=grpc, or use 4318." : "";
    const command = ["tfwalk trace", ...files.map(quote), ...(target.url ? ["--otlp", quote(target.label)] : [])];
    const later = files.length > 0 ? ` The trace is kept; to send it later: ${command.join(" ")}` : "";
    tellUser(
      `warning: ${lost.count - this.#lostAndSaid} spans did not reach ${target.label} (${lost.reason}).${hint}${later}`,
    );
    this.#lostAndSaid = lost.count;
    this.#unsent.clear();
  }
}
