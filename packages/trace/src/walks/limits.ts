/** docs/limits.md states each of these, with what happens past it. */
export const LIMITS = {
  openVertices: 200_000,
  openCalls: 20_000,
  openInits: 1000,
  graphEdges: 2_000_000,
  links: 32,
  criticalPath: 20_000,
  exceptions: 20,
  sources: 200_000,
  testVisits: 1000,
  waitingVertices: 200_000,
  staleCalls: 1000,
  hooks: 10,
  triggers: 200_000,
  causes: 1000,
  changedAttributes: 100,
  oneOf: 10,
  blockedNames: 10,
  /** Unfinished vertices for which the graph is searched for what waits behind them. */
  blockersExplained: 20,
} as const;
