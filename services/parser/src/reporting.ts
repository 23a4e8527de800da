import { createNotifier, type Notifier } from "@tfwalk/export/alerts";
import { thresholdsOf } from "@tfwalk/export/alerts/options";
import { openLocalMetrics } from "@tfwalk/export/metrics";
import type { Host } from "@tfwalk/host/host";
import type { LockHolder } from "@tfwalk/model";
import { clockOf, openWorkOf, type RunSettings } from "@tfwalk/trace";
import { isFresh } from "@tfwalk/trace/alerts";
import { firingIn } from "@tfwalk/trace/alerts/watch";
import type { OpenRun } from "./checkpoint.ts";
import type { ParsingOptions } from "./options.ts";
import type { RunOutput } from "./partition.ts";

interface Knowledge {
  openRuns(): OpenRun[];
  holderOf(runId: string): Promise<LockHolder | undefined>;
}

export interface Reporting {
  notifier: Notifier;
  /** Call it once the run's progress is saved, so that neither a zombie nor a replay counts it again. */
  measure(output: RunOutput): void;
}

export const settingsOf = (flags: ParsingOptions): RunSettings => ({
  detail: flags.detail,
  thresholds: thresholdsOf(flags),
});

/** The notices and the metrics of the runs that a parser's stage holds. */
export async function openReporting(
  flags: ParsingOptions,
  { log, meter }: Pick<Host, "log" | "meter">,
  known: Knowledge,
): Promise<Reporting> {
  const warn = (line: string): void => log.warn(line);
  // What another parser told is not known here. A run whose events were old when they were shipped paged nobody.
  const firing = () =>
    known
      .openRuns()
      .flatMap(({ run, ageMs }) =>
        firingIn(run.watch).map((notice) => ({ notice, wasNews: isFresh({ silentMs: 0 }, 0, ageMs) })),
      );
  const notifier = createNotifier(flags, warn, { firing, holderOf: known.holderOf });
  const openRuns = () =>
    known.openRuns().map(({ run, writtenAtMs }) => ({
      work: openWorkOf(run),
      clockUs: clockOf(run),
      watch: run.watch,
      resource: run.context.resource,
      writtenAtMs,
    }));
  const metrics =
    meter &&
    (await openLocalMetrics(
      { meter, metricLabels: flags.metricLabels },
      { openRuns, noticeCounts: notifier.counts },
      warn,
    ));
  return {
    notifier,
    measure({ batch, notices, writtenAtMs }) {
      metrics?.runs.record(batch);
      metrics?.runs.recordNotices(notices, writtenAtMs, batch.resource);
    },
  };
}
