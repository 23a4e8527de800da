// `report --live`, and what a bare `report` says of live runs.

import { collectRuns, type RunTree } from "@tfwalk/analysis/run";
import { tellUser } from "@tfwalk/host/terminal";
import { shortId } from "@tfwalk/model";
import type { SourceFlags } from "../flags/history.ts";

const MAX_EXPLAINED = 20;

export async function readLive(flags: SourceFlags): Promise<RunTree[]> {
  const { askLiveSpans, askRunning } = await import("@tfwalk/store/query");
  const ids = (await askRunning(flags)).map(({ id }) => id);
  if (ids.length === 0) throw new Error('no run is live. "tfwalk report" explains the latest that has ended');
  if (ids.length > MAX_EXPLAINED)
    tellUser(`${ids.length} runs are live. These are the first ${MAX_EXPLAINED} of "tfwalk top"; name others by id`);
  return collectRuns(await askLiveSpans(ids.slice(0, MAX_EXPLAINED), flags));
}

/** Someone who asks during a hang would take the report of an earlier run for that one's. */
export async function tellOfLive(flags: SourceFlags, explained: RunTree[], tell = tellUser): Promise<void> {
  const { askRunning } = await import("@tfwalk/store/query");
  const running = await askRunning(flags).catch(() => []);
  const [first, ...others] = running.filter(({ id }) => !explained.some((run) => run.id === id));
  if (!first) return;
  const name = [first.project, first.command].filter(Boolean).join(" ") || "terraform";
  const [live, it] =
    others.length > 0
      ? [`${others.length + 1} runs are live`, "them"]
      : [`run ${shortId(first.id)} (${name}) is live`, "it"];
  tell(`${live}, and left out here: "tfwalk report --live" explains ${it}, and "tfwalk top" follows ${it}`);
}
