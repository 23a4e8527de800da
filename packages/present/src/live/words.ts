// The words of `top`, which the page shares. It needs nothing of Node.

import { describeHolder, formatElapsed, stepFacts } from "@tfwalk/model";
import type { LiveRun, LiveWork } from "@tfwalk/model/live-view";
import { counted } from "@tfwalk/model/phrase";

/** What is older than this says so. */
const FRESH_MS = 2000;

/** It is no clock, so it is only as exact as it is short. */
function roundedTime(ms: number): string {
  if (ms < 57_500) return `${ms < 10_000 ? Math.max(1, Math.round(ms / 1000)) : Math.round(ms / 5000) * 5} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const remainingText = ({ remainingMs, remainingUnknown }: LiveRun): string | undefined =>
  remainingMs === undefined ? undefined : `${remainingUnknown ? "at least" : "about"} ${roundedTime(remainingMs)}`;

export function resourcesText(run: LiveRun): string {
  const { done, working, queued, total } = run.resources;
  if (run.status !== "running") {
    const last = `${done}${total === undefined ? "" : ` of ${total}`} done`;
    return run.status === "lost" ? `${last} and ${working} in progress when it was last heard from` : last;
  }
  if (total === undefined) return `${done} done, ${working} at work, ${queued} queued`;
  const left = remainingText(run);
  if (run.phase === stepFacts("approval").name)
    return `${counted(total, "action")} to apply${left ? `, which will take ${left}` : ""}`;
  return `${done} of ${total}${left ? `, ${left} left` : ""}; ${working} at work, ${queued} queued`;
}

export const callText = ({ lastCall, callOpen, callInferred }: LiveWork): string | undefined =>
  lastCall && `${callInferred ? "probably " : ""}${lastCall}${callOpen ? " (open)" : ""}`;

/** Why the rest is not to be taken as it stands, if that is so. */
export function caveatOf({ status, ageMs }: LiveRun): string | undefined {
  if (status === "lost")
    return `Lost: its tfwalk was last heard from ${formatElapsed(ageMs)} ago. Terraform may still be running`;
  if (status === "ended") return "Ended, and not yet in the history";
  return ageMs > FRESH_MS ? `Not heard from for ${formatElapsed(ageMs)}: this is its last known state` : undefined;
}

export function lockText({ lock, status }: LiveRun): string | undefined {
  if (lock?.status !== "waiting" || status !== "running") return undefined;
  return lock.holder ? describeHolder(lock.holder) : "None of the runs shown here is known to hold the lock";
}
