// The thread in which a serve with no Kafka keeps the records that it is sent, and runs the stages on them.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { watchedBackend } from "@tfwalk/exporter/backend";
import { Dependency, messageOf, pause } from "@tfwalk/host";
import { createLogger } from "@tfwalk/host/logger";
import { exposeMetrics } from "@tfwalk/host/readings";
import { openReporting } from "@tfwalk/parser";
import type { Backlog, SentRecord } from "@tfwalk/store/history/waiting";
import { lockHolder, viewOf } from "@tfwalk/store/live";
import { gathering } from "@tfwalk/stream";
import { LIMITS } from "../intake/limits.ts";
import type { AdmittedRecord } from "../intake/sink.ts";
import type { ServeOptions } from "../options.ts";
import { lazyHistory } from "../sources.ts";
import type { Readers } from "../threads/readers.ts";
import { answerOnPort, answerOnSocket, askingOnPort } from "./channel.ts";
import { Counts } from "./counts.ts";
import { Exporting } from "./exporting.ts";
import { liveAnswers } from "./live-answers.ts";
import { Parsing, type ParsingParts } from "./parsing.ts";
import { type Systems, Term, write } from "./term.ts";

const BACKLOG_MS = 1000;
const NOTICE_WAIT_MS = 2000;

const options: ServeOptions = workerData;
const log = createLogger("tfwalk-serve", options.logLevel);
const systems: Systems = {
  history: lazyHistory(options, log),
  writing: new Dependency("history for writing", log),
  log,
};
const backendHealth = new Dependency("backend", log);
const backend = options.backend && watchedBackend(options.backend, backendHealth, "the database");
const telemetry = options.metricsPort
  ? (await import("@tfwalk/host/telemetry")).startTelemetry({ serviceName: "tfwalk-serve", log })
  : undefined;
const stopping = new AbortController();
const stop = stopping.signal;

let parsing: Parsing | undefined;
let backlogs: Backlog[] = [];

const live = liveAnswers(() => parsing, log);
const counts = new Counts(log);
const reporting = await openReporting(
  options,
  { log, meter: telemetry?.meter },
  {
    openRuns: () => parsing?.openRuns ?? [],
    holderOf: (runId) => lockHolder({ runs: async () => viewOf(live.published().runs) }, runId),
  },
);
const askMain = askingOnPort<MainAnswers>(parentPort as MessagePort);
const closeSocket = await answerOnSocket(options.liveSocket, live);
const parts: ParsingParts = { options, reporting, counts, lookUp: (whose) => askMain("expected", [whose], stop) };

exposeMetrics(telemetry?.meter, {
  tfwalk_open_runs: () => parsing?.openRuns.length ?? 0,
  tfwalk_bytes: () => ["direction", { in: counts.bytesIn }],
  tfwalk_spans: () => counts.spans,
  tfwalk_dropped: () => ["reason", counts.dropped],
  tfwalk_abandoned_runs: () => counts.abandoned,
  tfwalk_unread_bytes: () => backlogs.reduce((sum, { bytes }) => sum + bytes, 0),
  tfwalk_lag_seconds: () => Math.max(0, ...backlogs.map(({ sinceMs }) => Date.now() - sinceMs)) / 1000,
});

async function serveTerm(term: Term): Promise<void> {
  await term.begin();
  const own = new Parsing(term, parts);
  parsing = own;
  const loops = [term.renew(), own.run(), ...(backend ? [new Exporting(term, backend, counts).run()] : [])];
  await Promise.race(loops).catch(
    (error) => term.signal.aborted || log.error(`The stages failed: ${messageOf(error)}`),
  );
  term.end();
  await Promise.allSettled(loops);
  if (stop.aborted) await reporting.notifier.close(NOTICE_WAIT_MS);
  await own.close();
  parsing = undefined;
  await (await systems.history()).waiting.releaseLease(term.owner);
}

async function serveTerms(): Promise<void> {
  while (!stop.aborted) {
    // A term is cut short only by the stop or an outage, and a lease that was not released runs out.
    await serveTerm(new Term(systems, stop)).catch(() => {});
    await pause(BACKLOG_MS, stop);
  }
}

async function watchBacklogs(): Promise<void> {
  while (!stop.aborted) {
    backlogs = await systems
      .history()
      .then(({ waiting }) => waiting.backlogs())
      .catch(() => backlogs);
    await pause(BACKLOG_MS, stop);
  }
}

/** The requests of one moment share a transaction. */
const keep = gathering<SentRecord>((records) => write(systems, ({ waiting }) => waiting.append(records)));
const served = Promise.all([serveTerms(), watchBacklogs()]);

const answers = {
  /** False if too many of the sender's records wait already. */
  async append(records: AdmittedRecord[], sender: string): Promise<boolean> {
    if (backlogs.some((backlog) => backlog.sender === sender && backlog.bytes > LIMITS.unreadBytes)) return false;
    await keep(records.map(({ key, value }) => ({ runId: key, value, sender })));
    return true;
  },
  /** By dependency, whether it is failing. */
  failing: () => ({
    history: Boolean(systems.writing.problem),
    ...(backend && { backend: Boolean(backendHealth.problem) }),
  }),
  metrics: async () => (await telemetry?.collect()) ?? [],
  async stop(): Promise<void> {
    stopping.abort();
    closeSocket();
    await served;
    await (await systems.history()).close();
  },
};

export type StagesAnswers = typeof answers;
export type MainAnswers = Pick<Readers, "expected">;
// Questions that came before this have waited.
answerOnPort(parentPort as MessagePort, answers);
