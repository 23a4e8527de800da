import type { LiveRun } from "@tfwalk/model/live-view";
import { NOW_ROWS, type NowAnswer } from "@tfwalk/web/answers";

export interface NowFilter {
  /** Words, each of which must be somewhere in what names the run. */
  q?: string;
  id?: string;
  rows?: number;
}

function wordsOf({ id, project, workspace, command, host, ciJob, phase, status, attributes }: LiveRun): string {
  const pairs = Object.entries(attributes).map((pair) => pair.join("="));
  return [id, project, workspace, command, host, ciJob, phase, status, ...pairs].join(" ").toLowerCase();
}

/** Only a screenful, so that each open page costs the same however many runs are live. */
export function nowAnswer(all: LiveRun[], { q = "", id, rows = NOW_ROWS }: NowFilter): NowAnswer {
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = all.filter((run) => (!id || run.id === id) && terms.every((term) => wordsOf(run).includes(term)));
  const running = all.filter(({ status }) => status === "running");
  const counts = {
    running: running.length,
    alerting: running.filter(({ alerts }) => alerts.length > 0).length,
    lost: all.filter(({ status }) => status === "lost").length,
  };
  return { counts, matches: matches.length, runs: matches.slice(0, rows) };
}
