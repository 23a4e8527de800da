import type { Action } from "@tfwalk/model";
import { fieldsOf, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Planned } from "../graph/state.ts";
import type { Providers } from "../provider/state.ts";
import type { Assembly } from "../state.ts";
import type { SourceLine } from "../vertex/state.ts";
import { attemptsShape } from "./attempts.ts";
import { providerNameShape, queueShape } from "./parts.ts";
import { backendShape, clockShape, runFactsShape, runStepShape, spansShape, testShape } from "./run.ts";
import { sampledShape } from "./sampled.ts";
import { initShape, rpcShape, walkShape } from "./walk.ts";

const providersShape = fieldsOf<Providers>({
  uses: z.map(z.string(), providerNameShape),
  triggering: z.set(z.string()).optional(),
  sawLaunch: z.boolean(),
  sawRpc: z.literal(true).optional(),
  exited: z.set(z.string()),
  inits: z.array(initShape),
  rpcs: z.map(z.string(), rpcShape),
  setupRpcs: z.set(rpcShape),
  endedRpcs: queueShape(rpcShape),
  staleRpcs: z.set(z.string()),
  attempts: attemptsShape,
});

export const assemblyShape = fieldsOf<Assembly>({
  clock: clockShape,
  spans: spansShape,
  run: runFactsShape,
  step: runStepShape.optional(),
  test: testShape.optional(),
  backend: backendShape,
  sources: z.map(z.string(), fieldsOf<SourceLine>({ file: z.string(), line: z.number() })),
  triggers: z.map(z.string(), z.string()).optional(),
  walk: walkShape.optional(),
  providers: providersShape,
  planned: fieldsOf<Planned>({
    actions: z.map(z.string(), word<Action>()),
    dependencies: z.map(z.string(), z.array(z.string())),
    names: z.number(),
  }).optional(),
  sampled: sampledShape.optional(),
});
