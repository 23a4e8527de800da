// The live runs of some projects, as if there were no others.
import { covers } from "@tfwalk/model/grant";
import type { LiveRun, LiveSource } from "@tfwalk/model/live-view";
import { withoutHolder } from "./view.ts";

export const liveRunsIn = <Run extends LiveRun>(projects: readonly string[], runs: Run[]): Run[] =>
  runs
    .filter(({ project }) => covers(projects, project))
    .map((run) => (run.lock?.holder && !covers(projects, run.lock.holder.project) ? withoutHolder(run) : run));

/** Each method is named, so that a new one is a type error until it is scoped. */
export function scopedLive(source: LiveSource, projects: readonly string[]): LiveSource {
  const runs = async () => liveRunsIn(projects, await source.runs());
  return {
    runs,
    async unfinished(options) {
      // A command is only a span's id and a time, which are looked up by a command that history has given.
      const { commands, runs } = await source.unfinished(options);
      const sharedJobs = runs.flatMap(({ project, jobId }) => (jobId && !covers(projects, project) ? jobId : []));
      return { commands, sharedJobs, runs: runs.filter(({ project }) => covers(projects, project)) };
    },
    async spansOf(id) {
      const batch = await source.spansOf(id);
      return covers(projects, batch?.resource["terraform.project"]?.toString()) ? batch : undefined;
    },
    graphOf: async (id) => ((await runs()).some((run) => run.id === id) ? source.graphOf(id) : undefined),
    close() {},
  };
}
