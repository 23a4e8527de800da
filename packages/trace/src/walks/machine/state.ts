// What the wrapper has told of a run's processes.
import type { Machine, ObservationOf } from "@tfwalk/model";

type Fields<Kind extends ObservationOf<"usage" | "connection" | "process_usage">["kind"]> = Omit<
  ObservationOf<Kind>,
  "kind"
>;

export interface Child {
  id: string;
  spanId: string;
  /** Its script's, or else its program's. */
  name: string;
  program: string;
  parent?: string;
  provider?: string;
  startUs: number;
  line: number;
  /** The names of the unlike children, this one among them, that fitted some work equally well. */
  candidates?: string[];
  /** It ended between `seenUs` and `goneUs`. */
  end?: { seenUs: number; goneUs: number; cpuMs: number };
}

export interface UsagePoint extends Omit<Fields<"usage">, "bound"> {
  boundMs: number;
}

export type Stretch = Fields<"connection">;
export type ProcessUsage = Fields<"process_usage">;

export interface Sampled {
  machine?: Machine;
  points: UsagePoint[];
  peakPrivateBytes: number;
  totals: ProcessUsage[];
  /** Until a span takes them as its own, parents first. */
  children: Child[];
  childrenSeen: number;
  connections: Stretch[];
  memoryKillsUs: number[];
}

export const startSampled = (): Sampled => ({
  machine: undefined,
  points: [],
  peakPrivateBytes: 0,
  totals: [],
  children: [],
  childrenSeen: 0,
  connections: [],
  memoryKillsUs: [],
});
