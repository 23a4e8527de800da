import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { isAlive } from "@tfwalk/host/processes/table";
import type { Start } from "./describe-start.ts";
import { FollowedLog, type Tracing } from "./followed-log.ts";
import type { WrappedJob } from "./job.ts";
import { SHARED, type Spool } from "./spool/spool.ts";
import type { Exit } from "./supervise.ts";

const POLL_MS = 100;
/** A signal to the group ends a script at once, while its Terraform takes a moment to stop cleanly. */
const STRAGGLER_WAIT_MS = 5000;

export interface WrappedCommand {
  start: Start;
  /** Only then is its exit status that of a run. */
  isTerraform: boolean;
  exit: Promise<Exit>;
  job?: WrappedJob;
}

/** Traces every log in the spool until the command has ended. Returns the number of runs. */
export async function followSpool(spool: Spool, command: WrappedCommand, tracing: Tracing): Promise<number> {
  const shared = new FollowedLog(spool, SHARED, command.start, tracing);
  const shimmed = new Map<string, FollowedLog>();
  const ended = new AbortController();
  void command.exit.then((exit) => ended.abort(exit));
  let runs = 0;

  async function finish(id: string, log: FollowedLog, exit: Exit | undefined, interrupted: boolean): Promise<void> {
    await log.finish(exit, interrupted);
    runs += log.runs;
    shimmed.delete(id);
    // The user's log may still be being copied from the shared one.
    if (id !== SHARED) spool.removeLog(id);
  }

  /** Whether every log was read to its end. */
  async function poll(): Promise<boolean> {
    for (const id of spool.ids("start")) {
      const start = spool.take(id, "start");
      if (start) shimmed.set(id, new FollowedLog(spool, id, start, tracing));
    }
    for (const [id, log] of shimmed) {
      // In this order, or a shim that ends between the two looks would seem to have been killed.
      const gone = log.start.pid !== undefined && !isAlive(log.start.pid);
      const exit = spool.take(id, "exit");
      if (exit || gone) await finish(id, log, exit, exit?.interrupted ?? false);
    }
    let caughtUp = true;
    const logs = [shared, ...shimmed.values()];
    for (const log of logs) {
      const isAtEnd = await log.catchUp();
      await log.sample();
      if (isAtEnd) await log.beat();
      else caughtUp = false;
    }
    if (caughtUp && !logs.some((log) => log.prompting)) tracing.onPromptClear();
    if (!ended.signal.aborted) await command.job?.beat();
    return caughtUp;
  }

  while (!ended.signal.aborted) {
    if (await poll()) await sleep(POLL_MS, undefined, { signal: ended.signal }).catch(() => {});
    // Without a turn of the event loop, no span would be sent while a log is ahead.
    else await nextTurn();
  }

  const exit = await command.exit;
  await poll();
  while (exit.interrupted && spool.hasShimLogs && Date.now() - exit.atMs < STRAGGLER_WAIT_MS) {
    await sleep(POLL_MS);
    await poll();
  }
  for (const [id, log] of shimmed) await finish(id, log, undefined, false);
  await finish(SHARED, shared, command.isTerraform ? exit : undefined, command.isTerraform && exit.interrupted);
  return runs;
}
