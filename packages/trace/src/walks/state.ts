// All that the assembler remembers. Each folder declares its own part, and `stored` has the shape that it is saved in.
// It is plain data, and no chain of references in it is deeper than the span tree.

import { type BackendWork, startBackend } from "./backend/state.ts";
import type { Planned, Walk } from "./graph/state.ts";
import type { Sampled } from "./machine/state.ts";
import { type Providers, startProviders } from "./provider/state.ts";
import { startClock } from "./run/clock.ts";
import { startFacts } from "./run/facts.ts";
import { startSpans } from "./run/open-span.ts";
import type { Clock, RunFacts, RunStep, Spans, Test } from "./run/state.ts";
import type { SourceLine } from "./vertex/state.ts";

export interface Assembly {
  clock: Clock;
  spans: Spans;
  run: RunFacts;
  step?: RunStep;
  test?: Test;
  backend: BackendWork;
  /** By block: where it is declared. */
  sources: Map<string, SourceLine>;
  /** By address: the change that forces its replacement in the latest plan. */
  triggers?: Map<string, string>;
  walk?: Walk;
  providers: Providers;
  planned?: Planned;
  sampled?: Sampled;
}

export interface AssemblyIds {
  /** 32 hex digits. */
  runId: string;
  traceId: string;
  parentSpanId?: string;
  unit?: string;
}

export const startAssembly = ({ unit, ...ids }: AssemblyIds): Assembly => ({
  clock: startClock(),
  spans: startSpans(ids),
  run: startFacts(unit),
  step: undefined,
  test: undefined,
  backend: startBackend(),
  sources: new Map(),
  triggers: undefined,
  walk: undefined,
  providers: startProviders(),
  planned: undefined,
  sampled: undefined,
});
