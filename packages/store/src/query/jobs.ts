// How far jobs have got. History knows what has ended, and only the live view whether the rest is going on or is lost.
import { commonProject, jobResult } from "@tfwalk/model";
import type { LiveSource } from "@tfwalk/model/live-view";
import type { ListedJob } from "@tfwalk/present/runs/types";
import type { HistoryReader, StoredCommand } from "../history/index.ts";

export interface JobState {
  /** One that is going on is `running`, and lasts until now. */
  commands: StoredCommand[];
  /** Its runs that history lacks. */
  unstored: { id: string; result: "running" | "incomplete" }[];
}

export async function statesOfJobs(history: HistoryReader, ids: string[], live?: LiveSource): Promise<JobState[]> {
  if (ids.length === 0) return [];
  const stored = await history.commandsOfJobs(ids);
  const fresh = stored.some(({ result }) => result === "incomplete");
  // What is stored can be had while the live view is away.
  const going = await live?.unfinished({ fresh }).catch(() => undefined);
  const runs = going?.runs.filter(({ jobId }) => jobId && ids.includes(jobId)) ?? [];
  const ended = await history.storedAmong(runs.map(({ id }) => id));
  // History hides a command once it has a run of another team. Until then, the command's time would be that run's.
  const own = stored.filter(({ result, jobId }) => result !== "incomplete" || !going?.sharedJobs?.includes(jobId));
  const commands = own.map((command): StoredCommand => {
    const heard = command.result === "incomplete" && going?.commands.find(({ spanId }) => spanId === command.spanId);
    if (!heard) return command;
    const startedAtMs = heard.startUs / 1000;
    return { ...command, result: "running", startedAtMs, durationMs: Math.max(0, Date.now() - startedAtMs) };
  });
  return ids.map((jobId) => ({
    commands: commands.filter((command) => command.jobId === jobId),
    unstored: runs
      .filter((run) => run.jobId === jobId && !ended.has(run.id))
      .map(({ id, status }) => ({ id, result: status === "lost" ? "incomplete" : "running" })),
  }));
}

/** One run alone is no job, unless a wrapped command started it. */
export async function listedJobs(history: HistoryReader, ids: string[], live: LiveSource): Promise<ListedJob[]> {
  const jobs: ListedJob[] = [];
  for (const [at, { commands, unstored }] of (await statesOfJobs(history, ids, live)).entries()) {
    const id = ids[at] as string;
    const runs = await history.partsOfJob(id);
    const last = runs.at(-1);
    if (!last || commands.length + runs.length + unstored.length < 2) continue;
    const commandOf = (run: typeof last) => commands.find(({ spanId }) => spanId === run.parentSpanId);
    const whole = commands.length === 1 && runs.every(commandOf) ? commands[0] : undefined;
    const startedAtMs = Math.min(...[...commands, ...runs].map((part) => part.startedAtMs));
    const ends = [...commands, ...runs].map((part) => part.startedAtMs + part.durationMs);
    if (unstored.some(({ result }) => result === "running")) ends.push(Date.now());
    jobs.push({
      id,
      name: whole?.name,
      project: commonProject(runs.map((run) => commandOf(run)?.project ?? run.project)),
      result: jobResult(
        commands.map(({ result }) => result),
        [...runs.map((run) => ({ ...run, inCommand: commandOf(run) !== undefined })), ...unstored],
      ),
      exitCode: whole?.exitCode,
      startedAt: new Date(startedAtMs).toISOString(),
      durationMs: Math.round(Math.max(...ends) - startedAtMs),
      runs: runs.length,
      failedRuns: runs.filter(({ result }) => result === "failure").length,
      lastRunId: last.id,
      spansKept: runs.every(({ spansKept }) => spansKept),
    });
  }
  return jobs;
}
