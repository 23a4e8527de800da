import type { TellUser } from "@tfwalk/host/terminal";
import type { Sink, SpanBatch } from "@tfwalk/model";
import { type LocalBackendOptions, LocalBackendSink } from "./backend/local-sink.ts";
import { type FileSinkOptions, fileSink } from "./files/file-sink.ts";
import type { BeforeWrite } from "./files/line-file.ts";
import { SavedTraceSink } from "./files/saved-trace-sink.ts";
import { AfterStoring } from "./history/after-storing.ts";
import { preloadComparison } from "./history/baselines.ts";
import { Estimates } from "./history/estimates.ts";
import { HistorySink } from "./history/history-sink.ts";
import { independent } from "./independent.ts";
import type { OutputOptions } from "./options.ts";
import type { OtlpTarget } from "./otlp/target.ts";
import { type Remarks, summarySink } from "./summaries.ts";

export interface LocalOutputsOptions extends OutputOptions, Pick<LocalBackendOptions, "source"> {
  /** The state directory, if not the user's. */
  state?: string;
  target?: OtlpTarget;
  /** The spans come from these saved traces or stored runs, so they need not be saved again. */
  savedAs?: string[];
  oneJob?: boolean;
  expectsApply?: boolean;
  beforeWrite?: BeforeWrite;
  retryWrite?: FileSinkOptions["retryWrite"];
  /** Sinks that the caller has opened. */
  more?: Sink[];
  tellUser: TellUser;
  /** An output has been given up. The others go on. */
  onFault(error: Error): void;
}

export interface LocalOutputs extends Sink {
  /** Whether the backend, if there is one, has lost nothing. */
  readonly delivered: boolean;
  /** The saved trace that the latest spans went to. */
  savedTrace(): SavedTraceSink["latest"];
  /** The process ends within this time. Gives how much of it is worth giving to `close`. */
  beginExit(leftMs: number): number;
}

/** Every sink of a process that traces by itself. A new output is one more in this list. */
export function openLocalOutputs(options: LocalOutputsOptions): LocalOutputs {
  const { out, target, quiet, savedAs, beforeWrite, retryWrite, tellUser } = options;
  const endless = options.source === "service";
  const given = savedAs?.map((file) => ({ file }));
  const saved = given
    ? undefined
    : new SavedTraceSink({ ...options, fileForEachRun: endless, hasBackend: Boolean(target) });
  const afterStoring = saved && !quiet ? new AfterStoring<Remarks>() : undefined;
  if (afterStoring && options.expectsApply) preloadComparison();
  const history =
    saved &&
    new HistorySink({
      ...options,
      unhurried: options.source === "files",
      saved,
      onStored: afterStoring?.stored,
    });
  const mayBeOnePlan = options.expectsApply === false && !options.oneJob;
  const estimates = new Estimates(mayBeOnePlan ? () => history?.opened : undefined);
  const keptIn = (batch: SpanBatch) => given ?? [saved?.traceOf(batch) ?? []].flat();
  const onSent = (batch: SpanBatch) => saved?.taken(batch, "backend");
  const backend = target && new LocalBackendSink({ ...options, target, keptIn, onSent });
  const sinks = [
    saved,
    out ? fileSink(out, { append: endless, beforeWrite, retryWrite }) : undefined,
    quiet
      ? undefined
      : summarySink(tellUser, options.traceUrl, options.oneJob, afterStoring && { afterStoring, estimates }),
    history,
    ...(options.more ?? []),
    // Last, because it is the one that is waited for.
    backend,
  ];
  const all = independent(
    sinks.filter((sink) => sink !== undefined),
    options.onFault,
  );

  return {
    add: all.add,
    async close(giveUp) {
      // First, so that no other process finds a finished trace that it would have to take in.
      await history?.close(giveUp);
      await all.close(giveUp);
      history?.handOver();
      const file = saved?.latest?.file;
      const where = file ? `as ${file}` : history?.hasStored && "in the history";
      if (where && !(quiet || out || target || endless)) tellUser(`saved ${where}; "tfwalk report" explains it`);
    },
    get delivered() {
      return backend?.complete ?? true;
    },
    savedTrace: () => saved?.latest,
    beginExit: (leftMs) => backend?.beginExit(leftMs) ?? leftMs,
  };
}
