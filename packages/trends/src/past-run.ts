import type { Digest } from "@tfwalk/report/digest";

/** What history tells of a run. */
export interface PastRun {
  id: string;
  startedAtMs: number;
  /** Its length without the wait at any prompt. */
  busyMs: number;
  /** The part of that in walks that change resources. */
  changesMs: number;
  commit?: string;
  pullRequest?: string;
  digest?: Digest;
}

export interface Series {
  project?: string;
  workspace?: string;
  command?: string;
}
