import { addAbortListener } from "node:events";
import { reasonOf, type TellUser, tellUser as tellOnStderr } from "@tfwalk/host/terminal";
import type { RunDestination } from "@tfwalk/log";
import { describeHolder } from "@tfwalk/model";
import { LivePublisher } from "@tfwalk/store/live/local/publisher";
import { advance, clockOf, openWorkOf, type RunSettings, startRun, type TracedRun } from "@tfwalk/trace";
import { createNotifier } from "./alerts/create-notifier.ts";
import { type NoticeOptions, type ThresholdOptions, thresholdsOf } from "./alerts/options.ts";
import type { BeforeWrite } from "./files/line-file.ts";
import { expectLocally } from "./history/local-expectations.ts";
import { openLocalOutputs } from "./local-outputs.ts";
import { type MeasuredRun, type Meter, type MetricsPushOptions, openLocalMetrics } from "./metrics/index.ts";
import type { OutputOptions } from "./options.ts";
import { type OtlpTarget, otlpTarget } from "./otlp/target.ts";
import { lockHolderFor, noteLockHolder } from "./refused-lock.ts";

export type SentOn = Partial<Record<"spans" | "notices" | "metrics", boolean>>;

export interface LocalDestinationOptions extends OutputOptions, ThresholdOptions, NoticeOptions, MetricsPushOptions {
  /** The state directory, if not the user's. */
  state?: string;
  /** Summaries, alerts and warnings. By default they go to standard error. */
  tellUser?: TellUser;
  /** For a process that goes on from run to run: `--out` is added to, and each run is saved by itself. */
  continuous?: boolean;
  /** The runs are those of one job, and get one summary. */
  oneJob?: boolean;
  /** The command is known to change resources. */
  expectsApply?: boolean;
  /** A fleet gets the same events, and it is the one to send these. */
  leftToFleet?: SentOn;
  /** Records metrics here, instead of pushing them where the options say. */
  meter?: Meter;
  /** Cuts short the wait of `close`. */
  hurry?: AbortSignal;
  /** Is asked before each write to the saved trace and to `--out`. */
  beforeWrite?: BeforeWrite;
  /** Someone is looking at the live runs: reads every log to its end. */
  catchUp?(): Promise<void>;
  /** With `continuous`: each write to `--out` goes through this, which may try it again. */
  retryWrite?(write: () => Promise<void>, file: string): Promise<void>;
}

export interface LocalDestination extends RunDestination {
  /** After `close`: whether `--out` and the backend got every span. */
  readonly complete: boolean;
}

const NOTICE_WAIT_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function targetOf({ otlp }: OutputOptions, onFault: (error: Error) => void): OtlpTarget | undefined {
  try {
    return otlpTarget(otlp);
  } catch (error) {
    onFault(new Error(`nothing will be sent: ${reasonOf(error)}`));
    return undefined;
  }
}

function warnOfUnused(options: LocalDestinationOptions, { spans, notices, metrics }: SentOn, tellUser: TellUser): void {
  const unused = [
    spans && options.otlp && "--otlp",
    notices && options.alertWebhook && "--alert-webhook",
    metrics && options.otlpMetrics && "--otlp-metrics",
  ].filter(Boolean);
  if (unused.length > 0) tellUser(`warning: ${unused.join(", ")} is not used, because the fleet does that itself`);
}

/**
 * Traces in this process. `send` never waits for the backend. A request may outlive `close`, so end the process with
 * `process.exit`.
 */
export async function openLocalDestination(options: LocalDestinationOptions): Promise<LocalDestination> {
  const { tellUser = tellOnStderr, continuous, hurry, leftToFleet = {} } = options;
  warnOfUnused(options, leftToFleet, tellUser);
  const settings: RunSettings = { detail: options.detail, thresholds: thresholdsOf(options) };
  let faulted = false;
  const onFault = (error: Error): void => {
    faulted = true;
    tellUser(`warning: ${error.message}`);
  };
  const runs = new Map<string, { run: TracedRun; writtenAtMs: number }>();
  const holderOf = async (runId: string) => {
    const waiter = runs.get(runId)?.run;
    return waiter && lockHolderFor(waiter, options.state);
  };
  const noticeOptions = leftToFleet.notices ? { ...options, alertWebhook: undefined } : options;
  const notifier = createNotifier(noticeOptions, tellUser, { holderOf });
  const expected = expectLocally(options.state, (runId) => runs.get(runId)?.run);

  function* openRuns(): Generator<MeasuredRun> {
    for (const { run, writtenAtMs } of runs.values()) {
      yield {
        work: openWorkOf(run),
        clockUs: clockOf(run),
        watch: run.watch,
        resource: run.context.resource,
        writtenAtMs,
      };
    }
  }
  const sources = { openRuns, noticeCounts: notifier.counts };
  const metrics = leftToFleet.metrics ? undefined : await openLocalMetrics(options, sources, tellUser);
  const outputs = openLocalOutputs({
    ...options,
    source: continuous ? "service" : "run",
    target: leftToFleet.spans ? undefined : targetOf(options, onFault),
    more: metrics && [metrics.runs],
    tellUser,
    onFault,
  });
  const live = new LivePublisher({ ...options, savedTrace: outputs.savedTrace });

  return {
    get complete() {
      return !faulted && outputs.delivered;
    },

    async send(batches, { context, writtenAtMs, job }) {
      // Only a parser outlives the job's wrapper, and so has more use for its progress.
      if (job && !job.end) return live.wraps(job);
      for (const events of batches) {
        const run = runs.get(events.runId)?.run ?? startRun(events.runId, context, settings);
        runs.set(events.runId, { run, writtenAtMs });
        if (!job) await expected.before(run, events, writtenAtMs);
        const { batch, notices } = advance(run, { ...events, job });
        if (run.ended) {
          runs.delete(events.runId);
          expected.ended(events.runId);
          const holder = await noteLockHolder(run, batch.spans, options.state);
          if (holder) tellUser(describeHolder(holder));
        }
        notifier.notify(notices, writtenAtMs);
        metrics?.runs.recordNotices(notices, writtenAtMs, batch.resource);
        await live.advanced(run, batch.spans.length > 0, () => outputs.add([batch]));
      }
    },

    async close(waitMs) {
      const giveUp = new AbortController();
      const late = AbortSignal.timeout(Math.ceil(outputs.beginExit(Math.min(waitMs, LONGEST_TIMER_MS))));
      for (const signal of hurry ? [late, hurry] : [late]) addAbortListener(signal, () => giveUp.abort());
      const noticeMs = Math.min(waitMs, NOTICE_WAIT_MS);
      await Promise.all([outputs.close(giveUp.signal), notifier.close(noticeMs), metrics?.close(noticeMs)]);
      await live.close();
    },
  };
}
