import type { PathVertex } from "@tfwalk/model";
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
}
