import { serialize } from "node:v8";
import { internalArguments } from "@tfwalk/host/self";
import workerpool from "workerpool";
import type { ServeOptions } from "../options.ts";
import type { Tasks } from "./worker.ts";

/**
 * Workers that start when they are needed. One that fails, or is given up on, is replaced. They are processes, because
 * to end a thread while it is inside libsql aborts the whole of serve.
 */
export class Pool {
  readonly #pool: workerpool.Pool;

  constructor(options: ServeOptions, workers: number) {
    const [first, ...forkArgs] = internalArguments("serve-worker");
    this.#pool = workerpool.pool(first, {
      forkArgs,
      workerType: "process",
      minWorkers: 1,
      maxWorkers: workers,
      // A worker that computes cannot hear that it should stop, so there is nothing to wait for.
      workerTerminateTimeout: 1,
      forkOpts: {
        serialization: "advanced",
        // The options hold secrets, and other users can read a process's arguments.
        env: { ...process.env, TFWALK_WORKER_OPTIONS: serialize(options).toString("base64") },
      },
    });
  }

  /** At `giveUp` the task leaves the queue, or its worker is ended. */
  async run<Name extends keyof Tasks>(
    name: Name,
    parameters: Parameters<Tasks[Name]>,
    giveUp: AbortSignal,
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    giveUp.throwIfAborted();
    const task = this.#pool.exec(name, parameters);
    const cancel = (): void => void task.cancel();
    giveUp.addEventListener("abort", cancel);
    try {
      return await task;
    } finally {
      giveUp.removeEventListener("abort", cancel);
    }
  }
}
