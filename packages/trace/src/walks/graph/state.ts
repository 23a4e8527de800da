import type { Action, PathVertex } from "@tfwalk/model";
import type { OpenSpan } from "../run/state.ts";
import type { Vertex, Vertices } from "../vertex/state.ts";

export interface Link {
  spanId: string;
  endUs: number;
}

/** What waiting for a vertex comes down to, once variables, locals and outputs are looked through. */
export interface Reach {
  /** Resources and providers, latest first. */
  links: Link[];
}

export interface GraphNode {
  name: string;
  dependencies: Set<string>;
  started: boolean;
  /** Or was skipped. */
  failed?: true;
  open?: Set<Vertex>;
  spanIds: string[];
  /** Dependants hold that very list, so it must be copied before it grows. */
  spanIdsShared: boolean;
  own?: Reach;
  upstream?: Reach;
  after?: string[];
  /** When its last vertex ended, and for how much of the time since the last real work it had waited for slots. */
  lastEnd?: { atUs: number; queuedUs: number };
}

/** What the critical path needs of a vertex whose span has been sent. */
export interface SentVertex extends PathVertex {
  /** Of a resource instance. */
  address?: string;
  after?: string[];
  expander?: string;
}

export interface Graph {
  nodes: Map<string, GraphNode>;
  edges: number;
  /** By span id. */
  sent: Map<string, SentVertex>;
  /** In a log that has lost the walk's start: each vertex that says that it waits, and each that is waited for. */
  waiters: Map<string, number>;
  awaited: Map<string, { firstUs: number; lastUs: number; line: number }>;
}

export interface Processes {
  launched: number;
  live: number;
  exitUs?: number;
  inUse?: true;
  aliasesInUse?: string[];
}

export interface Walk {
  span: OpenSpan;
  name: string;
  graph: Graph;
  vertices: Vertices;
  lastEventUs: number;
  /** Providers launched in this walk that have not exited. */
  liveProviders: number;
  exitSinceLastVertex: boolean;
  /** By provider: how many of its processes were launched in this walk and are left, and when one last exited. */
  processes: Map<string, Processes>;
  /** At info level a launch has no name. These have not been seen to exit. */
  unnamedLaunches: number;
}

export const startGraph = (): Graph => ({
  nodes: new Map(),
  edges: 0,
  sent: new Map(),
  waiters: new Map(),
  awaited: new Map(),
});

/** What a plan logs of its apply. */
export interface Planned {
  /** By address, but for deletions, which their vertices' names tell. */
  actions: Map<string, Action>;
  dependencies: Map<string, string[]>;
  names: number;
}
