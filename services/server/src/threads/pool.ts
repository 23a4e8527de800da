import { fileURLToPath } from "node:url";
import workerpool from "workerpool";
import type { ServeOptions } from "../options.ts";
import type { Tasks } from "./worker.ts";

/** Threads that start when they are needed. One that fails, or is given up on, is replaced. */
export class Pool {
  readonly #pool: workerpool.Pool;

  constructor(options: ServeOptions, threads: number) {
    this.#pool = workerpool.pool(fileURLToPath(new URL("./serve-worker.js", import.meta.url)), {
      workerType: "thread",
      minWorkers: 1,
      maxWorkers: threads,
      workerThreadOpts: { workerData: options },
    });
  }

  get waiting(): number {
    return this.#pool.stats().pendingTasks;
  }

  /** At `giveUp` the task leaves the queue, or its thread is ended. */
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
