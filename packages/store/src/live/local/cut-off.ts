// A tfwalk that was killed leaves its saved trace open. That outlasts its note in the live view.
import { createReadStream } from "node:fs";
import type { Unfinished } from "@tfwalk/model/live-view";
import { readTrace } from "@tfwalk/trace/otlp";
import { savedTraces } from "../../history/spool/files.ts";
import { LOST_AFTER_MS } from "../view.ts";

const MAX_TRACES = 50;

async function firstRunIn(file: string): Promise<Omit<Unfinished["runs"][number], "startedAt">[]> {
  const stream = createReadStream(file);
  try {
    for await (const { runId, resource } of readTrace(stream, () => {})) {
      const [project, jobId] = [resource["terraform.project"]?.toString(), resource["terraform.job.id"]?.toString()];
      return [{ id: runId, project, jobId, status: "lost" }];
    }
  } catch {
    // It has been closed since, or is damaged.
  } finally {
    stream.destroy();
  }
  return [];
}

/** The first run of each of the latest open traces. It is lost unless it is live, or history has it. */
export async function runsCutOff(state: string | undefined): Promise<Unfinished["runs"]> {
  const open = savedTraces(state).filter(
    ({ kind, modifiedMs }) => kind === ".partial" && Date.now() - modifiedMs > LOST_AFTER_MS,
  );
  const runs = open
    .slice(0, MAX_TRACES)
    .map(async ({ file, modifiedMs }) =>
      (await firstRunIn(file)).map((run) => ({ ...run, startedAt: new Date(modifiedMs).toISOString() })),
    );
  return (await Promise.all(runs)).flat();
}
