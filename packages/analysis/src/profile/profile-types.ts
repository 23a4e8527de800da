// What history keeps of a run after its spans are gone. docs/internals/formats.md describes it: add fields, and change none.
import type { Part, Source, UnwordedFinding, Usage } from "../report-types.ts";

export const PROFILE_VERSION = 2;

/** One resource, one type's resources, or one API operation's calls. */
export interface Item {
  name: string;
  /** Of a resource or a type: `refresh` in a walk that only reads, else the action, or `apply` where there is none. */
  activity?: string;
  /** It is a data source, or a type of which the run has only those. */
  isData?: boolean;
  /** Of a resource. */
  type?: string;
  provider?: string;
  count: number;
  /** Summed over work that may overlap, without its waits for Terraform's work on others. */
  totalMs: number;
  /** Its share of the wall time: all that it took on the critical path, and a share of the time that the path queued. */
  wallMs: number;
  /** The longest that one of them took. Absent in what 0.1.0 stored, as are the next two. */
  longestMs?: number;
  /** How much longer that one could have taken before its walk did. */
  slackMs?: number;
  /** Of those with most of the wall time: what a replay gains if they take none. */
  gainMs?: number;
  /** Of a type: how long its middle resource took. */
  medianMs?: number;
  source?: Source;
}

/** The items that took most. */
export interface Items {
  top: Item[];
  /** The greatest `totalMs` that was left out, if any was. An item that is not listed may have taken that long. */
  cutMs?: number;
}

export interface ProfileProvider {
  name: string;
  version?: string;
  launches: number;
  totalMs: number;
  maxMs: number;
  /** Of its processes together. Only a wrapped run has it. */
  peakMemoryBytes?: number;
}

export interface ProfileUsage extends Pick<Usage, "cpuMs" | "cores" | "quota" | "boundMs" | "peakMemoryBytes"> {
  /** The wall time that its threads lost in the queue for a core. Absent where the system does not tell. */
  starvedMs?: number;
}

export interface ProfileFinding extends Pick<UnwordedFinding, "rule" | "stakeMs" | "advice" | "source"> {
  /** Absent in what 0.1.0 stored. */
  facts?: object;
  /** If it names a cause for which no part or item stands. The key makes it the same finding in another run. */
  cause?: { key: string; name: string };
}

/** One change that succeeded. Its times add up to what it cost, without its waits for other changes. */
export interface ChangeTime {
  address: string;
  action: string;
  /** What overlaps freely with other changes. */
  ms: number;
  /** Terraform's own work, which changes do one at a time. */
  ownMs?: number;
  /** Its share of the time at a limit on concurrency. */
  turnMs?: number;
  /** What it waited for others at either, which is no part of its cost. */
  waitMs?: number;
}

export interface AppliedChanges {
  times: ChangeTime[];
  /** Of one save of the state. */
  saveMs?: number;
  /** Of providers, by the names of their vertices. */
  starts?: { name: string; ms: number }[];
}

export interface RunProfile {
  version: typeof PROFILE_VERSION;
  /** The tool and its version, as `terraform 1.9.8`. */
  core?: string;
  parallelism: number;
  /** The log has whole-second stamps. */
  coarse: boolean;
  /** It has those, or is below trace level. */
  estimated: boolean;
  /** Those that took any time. They add up to the run's. */
  partsMs: Partial<Record<Part, number>>;
  /** How many resources and data sources were refreshed or planned, and how many were changed. */
  refreshed: number;
  changed: number;
  /** The resources on the longest critical path. Absent where the log has no edges. */
  depth?: number;
  /** What the walks lost to queueing for slots. Absent in what 0.1.0 stored. */
  queuedMs?: number;
  /** Only a wrapped run has it. */
  usage?: ProfileUsage;
  providers: ProfileProvider[];
  resources: Items;
  /** Each block that has a hidden key, as one item. Absent where there is none, and in what 0.1.0 stored. */
  hiddenBlocks?: Items;
  types: Items;
  operations: Items;
  findings: ProfileFinding[];
  /** Absent where it changed nothing, and in what 0.1.0 stored. */
  applied?: AppliedChanges;
}
