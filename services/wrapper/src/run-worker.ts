// The thread that traces a wrapped command.

import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { parentPort, workerData } from "node:worker_threads";
import { runContext } from "@tfwalk/context";
import { placeInTrace } from "@tfwalk/context/traceparent";
import { liveReaderOptionsOf } from "@tfwalk/input/reader-settings";
import { type RunContext, traceLink } from "@tfwalk/model";
import { keepMargin } from "@tfwalk/service/disk";
import { stateDirectory } from "@tfwalk/service/state-directory";
import { reasonOf } from "@tfwalk/service/terminal";
import type { RunDestination } from "@tfwalk/tflog";
import { describeStart, type Start } from "./describe-start.ts";
import { followSpool } from "./follow-spool.ts";
import { isTerraform } from "./install-shims.ts";
import { logKeeper } from "./kept-log.ts";
import type { FromWorker, ToWorker, WorkerJob } from "./run-worker-host.ts";
import { removeAbandonedSpools } from "./spool/place.ts";
import { Spool } from "./spool/spool.ts";
import type { Exit } from "./supervise.ts";

/** From the command's end. With the time to tidy up, it keeps the promise of ten seconds. */
const DELIVERY_WAIT_MS = 8000;

const { spool: spoolDirectory, command, args, flags } = workerData as WorkerJob;
const spool = new Spool(spoolDirectory);
const post = (message: FromWorker): void => parentPort?.postMessage(message);
const tellUser = (line: string): void => post({ line });
const warn = (line: string): void => tellUser(`warning: ${line}`);

const hurry = new AbortController();
const exit = new Promise<Exit>((resolve) => {
  parentPort?.on("message", (message: ToWorker) => ("exit" in message ? resolve(message.exit) : hurry.abort()));
});

let ended = false;
void exit.then(() => {
  ended = true;
});
/** The next Terraform needs the margin too. Only `--out`, which the user asked for, may take it once this one has ended. */
function beforeWrite(file: string, bytes: number): void {
  if (!ended || file !== flags.out) keepMargin(file, bytes);
}

async function openLocal(): Promise<RunDestination> {
  const { openLocalDestination } = await import("@tfwalk/sinks/local-destination");
  return openLocalDestination({ ...flags, tellUser, beforeWrite, hurry: hurry.signal });
}

/** No span is made here, so there is no summary, but the user can be told where the trace will be. */
const announcingTraces = (destination: RunDestination): RunDestination => ({
  close: (waitMs) => destination.close(waitMs),
  async send(batches, origin) {
    await destination.send(batches, origin);
    for (const { runId, events } of batches) {
      if (events.at(-1)?.kind !== "end") continue;
      const { traceId } = placeInTrace(runId, origin.context);
      tellUser(`trace ${traceLink(flags.traceUrl, traceId) ?? traceId}`);
    }
  },
});

async function openKafka(): Promise<RunDestination> {
  const { out, otlp, alertWebhook, otlpMetrics } = flags;
  const unused = Object.entries({ out, otlp, "alert-webhook": alertWebhook, "otlp-metrics": otlpMetrics })
    .filter(([, value]) => value)
    .map(([name]) => `--${name}`);
  try {
    const { openKafkaDestination } = await import("@tfwalk/tailer/kafka-destination");
    const destination = await openKafkaDestination({
      ...flags,
      stateDirectory: stateDirectory(flags.state),
      beforeWrite,
      ended: exit,
      warn,
    });
    if (unused.length > 0)
      warn(`with --brokers the parser alerts and the exporter sends, so ${unused.join(", ")} is not used`);
    return flags.quiet ? destination : announcingTraces(destination);
  } catch (error) {
    warn(`tracing here instead of shipping to Kafka: ${reasonOf(error)}`);
    return openLocal();
  }
}

/** Stamps up to Terraform 0.14 have no zone, and here it is known to be this machine's. */
function machineZone(): string {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if (timeZone && timeZone !== "Etc/Unknown") return timeZone;
  return new Date().toTimeString().replace(/^.*GMT([+-]\d\d)(\d\d).*$/, "$1:$2");
}

const direct = isTerraform(command);
const sharedTraceId = direct ? undefined : randomBytes(16).toString("hex");

async function contextOf({ env, directory, unit, pid }: Start): Promise<RunContext> {
  const context = { ...(await runContext({ ...process.env, ...env }, directory)), traceId: sharedTraceId, unit };
  // Of a Terraform that a script starts by its full path, nobody sees when it ends.
  return direct || pid !== undefined ? { ...context, supervised: true } : context;
}

const start = describeStart(args, process.env, process.cwd(), process.cwd());
const destination = await (flags.brokers ? openKafka() : openLocal());
const readerOptions = {
  ...liveReaderOptionsOf(flags),
  timezone: flags.timezone ?? machineZone(),
  source: hostname(),
  secrets: start.secrets,
};

let runs: number;
try {
  const keep = flags.keepLog ? logKeeper({ file: flags.keepLog, spool, beforeWrite, tellUser }) : undefined;
  const onPromptClear = (): void => post({ promptClear: true });
  const tracing = { destination, readerOptions, contextOf, keep, onPromptClear, warn };
  runs = await followSpool(spool, { start, isTerraform: direct, exit }, tracing);
} catch (error) {
  spool.stopTracing();
  throw error;
} finally {
  await destination.close(Math.max(0, (await exit).atMs + DELIVERY_WAIT_MS - Date.now()));
}
removeAbandonedSpools();
post({ runs });
