// Vertices, their graph and their calls point at one another, so their shapes stand together.

import type { Action } from "@tfwalk/model";
import { fieldsOf, type Shape, shared, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Graph, GraphNode, Link, Processes, Reach, SentVertex, Walk } from "../graph/state.ts";
import { PHASES } from "../provider/init.ts";
import type { Init, Rpc } from "../provider/state.ts";
import type { SureEnd, Vertex, Vertices, Window } from "../vertex/state.ts";
import { callSummaryShape, providerNameShape, queueShape } from "./parts.ts";
import { openSpanShape } from "./run.ts";

const windowShape = fieldsOf<Window>({
  stage: word(),
  startUs: z.number(),
  endUs: z.number().optional(),
});

const linkShape = fieldsOf<Link>({
  spanId: z.string(),
  endUs: z.number(),
});

const reachShape: Shape<Reach> = shared<Reach>("reach", () => ({
  links: z.array(linkShape),
}));

export const vertexShape: Shape<Vertex> = shared<Vertex>("vertex", () => ({
  address: z.string(),
  block: z.string(),
  resourceType: z.string().optional(),
  isData: z.boolean(),
  provider: providerNameShape.optional(),
  span: openSpanShape,
  name: z.string(),
  kind: word(),
  hasVisitLine: z.boolean(),
  startInferred: z.boolean(),
  node: nodeShape.optional(),
  expander: vertexShape.optional(),
  children: z.number(),
  childReach: reachShape.optional(),
  upstream: reachShape.optional(),
  after: z.array(z.string()).optional(),
  uses: providerNameShape.optional(),
  enteredUs: z.number(),
  admittedUs: z.number().optional(),
  proven: z.boolean(),
  slotUs: z.number().optional(),
  queuedBeforeUs: z.number().optional(),
  childQueuedUs: z.number().optional(),
  writtenUs: z.number().optional(),
  unblockedUs: z.number().optional(),
  failedAs: z.string().optional(),
  expanded: z.boolean(),
  endedUs: z.number().optional(),
  outcome: word(),
  action: word<Action>().optional(),
  applied: z.boolean(),
  windows: z.array(windowShape),
  matchedMethods: z.array(z.string()),
  step: openSpanShape.optional(),
  inits: z.array(initShape),
  inferredCalls: z.array(rpcShape),
  lastCall: callSummaryShape.optional(),
  lastActivityUs: z.number().optional(),
}));

const nodeShape: Shape<GraphNode> = shared<GraphNode>("node", () => ({
  name: z.string(),
  dependencies: z.set(z.string()),
  started: z.boolean(),
  failed: z.literal(true).optional(),
  open: z.set(vertexShape).optional(),
  spanIds: z.array(z.string()),
  spanIdsShared: z.boolean(),
  own: reachShape.optional(),
  lastEnd: z.strictObject({ atUs: z.number(), queuedUs: z.number() }).optional(),
  upstream: reachShape.optional(),
  after: z.array(z.string()).optional(),
}));

export const initShape: Shape<Init> = shared<Init>("init", () => ({
  span: openSpanShape,
  provider: z.string().optional(),
  vertex: vertexShape.optional(),
  guessed: z.literal(true).optional(),
  inWalk: z.boolean(),
  hasLaunch: z.boolean(),
  launchedUs: z.number().optional(),
  handshakeSeen: z.boolean(),
  readyUs: z.number().optional(),
  phases: z.partialRecord(z.enum(PHASES), openSpanShape.optional()),
  matchedMethods: z.array(z.string()),
  lastActivityUs: z.number(),
  endedUs: z.number().optional(),
}));

export const rpcShape: Shape<Rpc> = shared<Rpc>("rpc", () => ({
  span: openSpanShape,
  key: z.string(),
  provider: z.string().optional(),
  resourceType: z.string().optional(),
  inferred: z.boolean(),
  vertex: vertexShape.optional(),
  guessed: z.literal(true).optional(),
  ended: z.boolean(),
  held: z.array(openSpanShape).optional(),
  lastCall: callSummaryShape.optional(),
}));

const verticesShape = fieldsOf<Vertices>({
  open: z.set(vertexShape),
  byName: z.map(z.string(), z.array(vertexShape)),
  byAddress: z.map(z.string(), z.array(vertexShape)),
  expanders: z.map(z.string(), vertexShape),
  providers: z.set(vertexShape),
  working: z.set(vertexShape),
  queued: queueShape(vertexShape),
  settling: queueShape(vertexShape),
  visits: z.number(),
  namedFirst: z.array(vertexShape).optional(),
  hasEndLines: z.boolean(),
  unclaimedErrors: z.array(z.string()),
  lastCallByType: z.map(z.string(), z.number()),
  saves: z.array(z.number()),
  savesExplained: z.number(),
  causes: z.map(z.string(), z.string()).optional(),
  sureEnds: z
    .array(fieldsOf<SureEnd>({ address: z.string(), us: z.number(), provider: z.string().optional() }))
    .optional(),
  lastFullUs: z.number(),
  rootBegun: z.boolean(),
});

const sentVertexShape = fieldsOf<SentVertex>({
  startUs: z.number(),
  endUs: z.number(),
  line: z.number(),
  isStep: z.boolean(),
  address: z.string().optional(),
  after: z.array(z.string()).optional(),
  expander: z.string().optional(),
});

const graphShape = fieldsOf<Graph>({
  nodes: z.map(z.string(), nodeShape),
  edges: z.number(),
  sent: z.map(z.string(), sentVertexShape),
  waiters: z.map(z.string(), z.number()),
  awaited: z.map(z.string(), z.strictObject({ firstUs: z.number(), lastUs: z.number(), line: z.number() })),
});

export const walkShape = fieldsOf<Walk>({
  span: openSpanShape,
  name: z.string(),
  graph: graphShape,
  vertices: verticesShape,
  lastEventUs: z.number(),
  liveProviders: z.number(),
  exitSinceLastVertex: z.boolean(),
  processes: z.map(
    z.string(),
    fieldsOf<Processes>({
      launched: z.number(),
      live: z.number(),
      exitUs: z.number().optional(),
      inUse: z.literal(true).optional(),
      aliasesInUse: z.array(z.string()).optional(),
    }),
  ),
  unnamedLaunches: z.number(),
});
