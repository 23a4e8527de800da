import { createNotifier } from "@tfwalk/alerts";
import { type NoticeOptions, type ThresholdOptions, thresholdsOf } from "@tfwalk/alerts/options";
import { advance, clockOf, openWorkOf, type RunSettings, startRun, type TracedRun } from "@tfwalk/engine";
import { type Meter, type MetricsPushOptions, type OpenRun, openLocalMetrics } from "@tfwalk/metrics";
import { type OtlpTarget, otlpTarget } from "@tfwalk/otlp";
import { reasonOf, type TellUser, tellUser as tellOnStderr } from "@tfwalk/service/terminal";
import type { RunDestination } from "@tfwalk/tflog";
import type { OutputOptions } from "./options.ts";
import { TraceOutput } from "./trace-output.ts";

export interface LocalDestinationOptions extends OutputOptions, ThresholdOptions, NoticeOptions, MetricsPushOptions {
  /** The state directory, if not the user's. */
  state?: string;
  /** Summaries, alerts and warnings. By default they go to standard error. */
  tellUser?: TellUser;
  /** For a process that goes on from run to run: `--out` is added to, and each run is saved by itself. */
  continuous?: boolean;
  /** Records metrics here, instead of pushing them where the options say. */
  meter?: Meter;
  /** Cuts short the wait of `close`. */
  hurry?: AbortSignal;
}

export interface LocalDestination extends RunDestination {
  /** After `close`: whether `--out` and the backend got every span. */
  readonly complete: boolean;
}

const NOTICE_WAIT_MS = 2000;
/** A backend that is already failing gets one more chance, not the whole wait. */
const FAILING_BACKEND_WAIT_MS = 2000;

function targetOf({ otlp }: OutputOptions, onFault: (error: Error) => void): OtlpTarget | undefined {
  try {
    return otlpTarget(otlp);
  } catch (error) {
    onFault(new Error(`nothing will be sent: ${reasonOf(error)}`));
    return undefined;
  }
}

/**
 * Traces in this process. `send` never waits for the backend. A request may outlive `close`, so end the process with
 * `process.exit`.
 */
export async function openLocalDestination(options: LocalDestinationOptions): Promise<LocalDestination> {
  const { tellUser = tellOnStderr, continuous, hurry } = options;
  const settings: RunSettings = { detail: options.detail, thresholds: thresholdsOf(options) };
  let faulted = false;
  const onOutFault = (error: Error): void => {
    faulted = true;
    tellUser(`warning: ${error.message}`);
  };
  const target = targetOf(options, onOutFault);
  const output = new TraceOutput({ ...options, tellUser, target, append: continuous, onOutFault });
  const notifier = createNotifier(options, tellUser);
  const runs = new Map<string, { run: TracedRun; writtenAtMs: number }>();

  function* openRuns(): Generator<OpenRun> {
    for (const { run, writtenAtMs } of runs.values()) {
      yield { work: openWorkOf(run), clockUs: clockOf(run), watch: run.watch, writtenAtMs };
    }
  }
  const metrics = await openLocalMetrics(options, { openRuns, noticeCounts: notifier.counts }, tellUser);

  let outageSaid = false;
  function warnOfOutage(): void {
    const failure = output.delivery?.failure;
    if (failure && !outageSaid) tellUser(`warning: cannot send to ${target?.label} (${failure}); still trying`);
    outageSaid = failure !== undefined;
  }

  return {
    get complete() {
      return !faulted && !output.delivery?.lost;
    },

    async send(batches, { context, writtenAtMs }) {
      for (const events of batches) {
        const run = runs.get(events.runId)?.run ?? startRun(events.runId, context, settings);
        runs.set(events.runId, { run, writtenAtMs });
        const { batch, notices } = advance(run, events);
        if (run.ended) runs.delete(events.runId);
        notifier.notify(notices, writtenAtMs);
        metrics?.runs.record(batch);
        metrics?.runs.recordNotices(notices, writtenAtMs);
        await output.add(batch);
        if (continuous && runs.size === 0) output.endSavedTrace();
      }
      if (continuous) warnOfOutage();
    },

    async close(waitMs) {
      const giveUp = new AbortController();
      const backendMs = output.delivery?.failure ? Math.min(waitMs, FAILING_BACKEND_WAIT_MS) : waitMs;
      const timer = setTimeout(() => giveUp.abort(), hurry?.aborted ? 0 : backendMs);
      hurry?.addEventListener("abort", () => giveUp.abort());
      const noticeMs = Math.min(waitMs, NOTICE_WAIT_MS);
      await Promise.all([output.close(giveUp.signal), notifier.close(noticeMs), metrics?.close(noticeMs)]);
      clearTimeout(timer);
    },
  };
}
