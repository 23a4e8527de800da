// What the wrapper's second thread does.

import { hostname } from "node:os";
import type { MessagePort } from "node:worker_threads";
import { isTerraform } from "@tfwalk/host/context/program-output";
import { keepMargin } from "@tfwalk/host/disk";
import { reasonOf } from "@tfwalk/host/terminal";
import { MACHINE_ZONE } from "@tfwalk/log";
import type { RunContext } from "@tfwalk/model";
import { readerOptionsOf } from "@tfwalk/trace/input/reader-settings";
import { describeStart, type Start } from "./describe-start.ts";
import { followSpool } from "./follow-spool.ts";
import { WrappedJob } from "./job.ts";
import { logKeeper } from "./kept-log.ts";
import { openDestination } from "./open-destination.ts";
import type { FromWorker, ToWorker, WorkerJob } from "./run-worker-host.ts";
import { Spool } from "./spool/spool.ts";
import { contextInJob, directContext, jobContext } from "./start-context.ts";
import type { Exit } from "./supervise.ts";

/** From the command's end. With the time to tidy up, it keeps the promise of ten seconds. */
const DELIVERY_WAIT_MS = 8000;

/** Traces the command until it has ended and its spans have left. Gives the number of runs. */
export async function traceCommand(given: WorkerJob, port: MessagePort): Promise<number> {
  const { spool: spoolDirectory, command, args, flags, startedAtMs } = given;
  const spool = new Spool(spoolDirectory);
  const post = (message: FromWorker): void => port.postMessage(message);
  const tellUser = (line: string): void => post({ line });
  const warn = (line: string): void => tellUser(`warning: ${line}`);

  const hurry = new AbortController();
  const exit = new Promise<Exit>((resolve) => {
    port.on("message", (message: ToWorker) => ("exit" in message ? resolve(message.exit) : hurry.abort()));
  });

  let ended = false;
  void exit.then(() => {
    ended = true;
  });
  /** The next Terraform needs the margin too. Only `--out`, which the user asked for, may take it once this one has ended. */
  function beforeWrite(file: string, bytes: number): void {
    if (!ended || file !== flags.out) keepMargin(file, bytes);
  }

  const direct = isTerraform(command);
  const start = describeStart(args, process.env, process.cwd());
  const outputs = { ...flags, tellUser, warn, beforeWrite, hurry: hurry.signal, ended: exit, oneJob: !direct };
  const expectsApply = args.includes("apply") || args.includes("destroy");
  const destination = await openDestination({ ...outputs, expectsApply });
  const job = direct ? undefined : new WrappedJob(command, startedAtMs, await jobContext(flags.project), destination);
  async function contextOf(started: Start): Promise<RunContext> {
    const isCommand = !job && started === start;
    const naming = { project: flags.project, warn };
    const context = await (isCommand ? directContext(start, naming) : contextInJob(started, args, naming));
    return { ...(job?.adopt(context) ?? context), wrapped: true };
  }
  const readerOptions = {
    ...readerOptionsOf(flags),
    // Stamps up to Terraform 0.14 have no zone, and here it is known to be this machine's.
    timezone: flags.timezone ?? MACHINE_ZONE,
    source: hostname(),
    secrets: start.secrets,
    ignoreChdir: direct,
  };

  try {
    const keep = flags.keepLog ? logKeeper({ file: flags.keepLog, spool, beforeWrite, tellUser }) : undefined;
    const onPromptClear = (): void => post({ promptClear: true });
    const tracing = { destination: job ?? destination, readerOptions, contextOf, keep, onPromptClear, warn };
    return await followSpool(spool, { start, isTerraform: direct, exit, job }, tracing);
  } catch (error) {
    spool.stopTracing();
    throw error;
  } finally {
    // Also after a fault, or the runs that were sent would have no parent.
    await job?.end(await exit).catch((error) => warn(`the job has no span: ${reasonOf(error)}`));
    await destination.close(Math.max(0, (await exit).atMs + DELIVERY_WAIT_MS - Date.now()));
  }
}
