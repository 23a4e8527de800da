// What history expects of a run. A stage that can read history adds it to the run's records.
import type { ResourceAttributes } from "./attributes.ts";
import type { SeriesKey } from "./stored-run.ts";

/** Whose history a run goes by. */
export type Whose = Pick<SeriesKey, "project" | "owner" | "workspace" | "state">;

/** What a run's resource does not say, or its log says better. */
export type StateUsed = Pick<Whose, "workspace" | "state">;

export const whoseRun = (resource: ResourceAttributes, { workspace, state }: StateUsed = {}): Whose => ({
  project: resource["terraform.project"]?.toString(),
  owner: resource["vcs.owner.name"]?.toString(),
  workspace: workspace || resource["terraform.workspace"]?.toString(),
  state,
});

/** Whose earlier times these are: the resource's own, its block's, or its type's in the project or in all projects. */
export type UsualBasis = "resource" | "block" | "project" | "all";

/** Plain JSON. */
export interface Expected extends StateUsed {
  project?: string;
  /** In milliseconds, by `BASIS ACTION NAME`. */
  usualMs: Record<string, number>;
}

/** Stands for the action in a walk that changes nothing. */
export const REFRESH = "refresh";
