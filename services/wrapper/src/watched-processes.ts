import { realpathSync } from "node:fs";
import { Sampler } from "@tfwalk/host/processes/sampler";
import { reasonOf } from "@tfwalk/host/terminal";
import type { RunEvents } from "@tfwalk/log";
import type { Observation } from "@tfwalk/model";
import type { LiveReader } from "@tfwalk/tailer/live-reader";
import type { Marks } from "./spool/marks.ts";
import type { Exit } from "./supervise.ts";

/** A Terraform that was not found may have ended, and its run stays open until the next begins. */
const MAX_SEARCHES = 3;

/** The processes of the Terraform that is writing one log. A fault here ends only the sampling. */
export class WatchedProcesses {
  readonly #log: string;
  readonly #marks: Marks;
  readonly #reader: LiveReader;
  readonly #warn: (line: string) => void;
  #run: { id: string; searches: number; sampler?: Sampler } | undefined;
  #failed = false;
  /** When a Terraform of this log was last found running. */
  seenAtMs: number | undefined;

  constructor(log: string, marks: Marks, reader: LiveReader, warn: (line: string) => void) {
    this.#log = log;
    this.#marks = marks;
    this.#reader = reader;
    this.#warn = warn;
  }

  /** What must be known before more of the log is read, which may end a child's work, or begin the next run. */
  beforeLines(): Promise<RunEvents[]> {
    return this.#observe(() => {
      const sampler = this.#run?.sampler;
      // Of the wrapped command itself, the exit will say more.
      if (sampler && sampler.pid !== this.#marks.get("writer") && !sampler.isRunning) return this.#end(Date.now());
      return sampler?.endedChildren() ?? [];
    });
  }

  sample(): Promise<RunEvents[]> {
    return this.#observe(async () => {
      const id = this.#reader.soleRunId;
      if (!id) return [];
      if (this.#run?.id !== id) this.#run = { id, searches: 0 };
      const run = this.#run;
      if (!run.sampler && run.searches++ < MAX_SEARCHES)
        run.sampler = await Sampler.find(this.#marks.get("writer"), realpathSync(this.#log));
      return run.sampler?.sample() ?? [];
    });
  }

  /** `exit` is that of the log's own Terraform, if known. */
  finish(exit: Exit | undefined): Promise<RunEvents[]> {
    return this.#observe(() => {
      const id = this.#reader.soleRunId;
      const used = this.#reader.runs === 1 ? exit?.used : undefined;
      if (id && used && !this.#run?.sampler)
        this.#run = { id, searches: 0, sampler: Sampler.afterEnd(used.sinceMs * 1000) };
      return this.#end(exit?.atMs ?? Date.now(), used?.cpuMs);
    });
  }

  #end(atMs: number, totalCpuMs?: number): Observation[] {
    this.seenAtMs = this.#run?.sampler?.seenAtMs ?? this.seenAtMs;
    const found = this.#run?.sampler?.finish(atMs * 1000, totalCpuMs) ?? [];
    if (this.#run) this.#run = { id: this.#run.id, searches: MAX_SEARCHES };
    return found;
  }

  async #observe(look: () => Observation[] | Promise<Observation[]>): Promise<RunEvents[]> {
    if (this.#failed) return [];
    try {
      const found = await look();
      return found.length > 0 && this.#run ? this.#reader.observe(this.#run.id, found) : [];
    } catch (error) {
      this.#failed = true;
      this.#warn(`processes are no longer sampled: ${reasonOf(error)}`);
      return [];
    }
  }
}
