import { setTimeout as sleep } from "node:timers/promises";
import type { HeldLines } from "./held-lines.ts";
import type { RunOptions } from "./options.ts";
import { Spool } from "./spool/spool.ts";
import type { Exit } from "./supervise.ts";

export interface WorkerJob {
  spool: string;
  command: string;
  args: string[];
  flags: RunOptions;
  startedAtMs: number;
  /** Terraform itself has started, so the thread need not wait for its first line. */
  willLog: boolean;
}
export type ToWorker = { exit: Exit } | { hurry: true };
export type FromWorker = { line: string } | { promptClear: true } | { runs: number };

const POLL_MS = 50;
/** From the command's end. The worker gives up on a backend sooner, so this is for a worker that is stuck. */
const DEADLINE_MS = 9500;
const HURRIED_DEADLINE_MS = 1000;
const STOP_MS = 300;

/** The thread is held in a system call, as by a mount that hangs. `process.exit` would wait for it. */
export class StuckThread extends Error {}

/** Traces the spool, and gives the number of runs. No thread is started for a command that logs nothing. */
export async function traceInWorker(job: WorkerJob, exit: Promise<Exit>, lines: HeldLines): Promise<number> {
  const spool = new Spool(job.spool);
  while (!job.willLog && spool.isEmpty) {
    if ((await Promise.race([exit, sleep(POLL_MS)])) && spool.isEmpty) return 0;
  }

  const { Worker } = await import("node:worker_threads");
  // Its own standard streams go nowhere, so that no library can write among Terraform's output.
  const worker = new Worker(new URL("./run-worker.js", import.meta.url), {
    workerData: job,
    // Node would abort in making this copy itself, if a variable's name is not UTF-8.
    env: { ...process.env },
    stdout: true,
    stderr: true,
  });
  const tell = (message: ToWorker): void => worker.postMessage(message);

  lines.hold();
  return new Promise<number>((resolve, reject) => {
    worker.on("message", (message: FromWorker) => {
      if ("line" in message) lines.tell(message.line);
      else if ("promptClear" in message) lines.flush();
      else resolve(message.runs);
    });
    worker.on("error", reject);
    worker.on("exit", () => reject(new Error("its thread ended early")));
    const giveUpIn = (ms: number): void =>
      void setTimeout(async () => {
        worker.removeAllListeners("exit");
        const stopped = await Promise.race([worker.terminate().then(() => true), sleep(STOP_MS)]);
        reject(new (stopped ? Error : StuckThread)("it did not finish in time"));
      }, ms);

    void exit.then(async (ended) => {
      lines.stopHolding();
      tell({ exit: ended });
      giveUpIn(DEADLINE_MS);
      // The signal that ended the command may reach this process just after the news of it.
      await sleep(POLL_MS);
      for (const signal of ["SIGINT", "SIGTERM"]) {
        process.once(signal, () => {
          tell({ hurry: true });
          giveUpIn(HURRIED_DEADLINE_MS);
        });
      }
    });
  }).finally(() => lines.stopHolding());
}
