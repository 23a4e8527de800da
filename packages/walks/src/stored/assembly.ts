import { fieldsOf } from "@tfwalk/shape";
import * as z from "zod";
import type { Providers } from "../provider/state.ts";
import type { Assembly } from "../state.ts";
import { attemptsShape } from "./attempts.ts";
import { providerNameShape, queueShape } from "./parts.ts";
import { clockShape, runFactsShape, runStepShape, spansShape } from "./run.ts";
import { initShape, rpcShape, walkShape } from "./walk.ts";

const providersShape = fieldsOf<Providers>({
  uses: z.map(z.string(), providerNameShape),
  sawLaunch: z.boolean(),
  inits: z.array(initShape),
  rpcs: z.map(z.string(), rpcShape),
  setupRpcs: z.set(rpcShape),
  endedRpcs: queueShape(rpcShape),
  attempts: attemptsShape,
});

export const assemblyShape = fieldsOf<Assembly>({
  edition: z.number(),
  clock: clockShape,
  spans: spansShape,
  run: runFactsShape,
  step: runStepShape.optional(),
  walk: walkShape.optional(),
  providers: providersShape,
});
