import type { Caveat } from "@tfwalk/log";
import type { Tool } from "@tfwalk/model";
import { attributesShape, fieldsOf, type Shape, shared, spanEventShape, spanShape, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { BackendWork } from "../backend/state.ts";
import type { Clock, Doubt, Finished, OpenSpan, RunFacts, RunStep, Silence, Spans, Test } from "../run/state.ts";

export const openSpanShape: Shape<OpenSpan> = shared<OpenSpan>("openSpan", () => ({
  id: z.string(),
  parent: openSpanShape.optional(),
  type: word(),
  name: z.string(),
  startUs: z.number(),
  endUs: z.number(),
  line: z.number(),
  attributes: attributesShape,
  error: z.string().optional(),
  sent: z.literal(true).optional(),
}));

const finishedShape = fieldsOf<Finished>({ span: spanShape, topLevel: z.boolean(), changed: z.boolean() });

export const spansShape = fieldsOf<Spans>({
  runId: z.string(),
  traceId: z.string(),
  parentSpanId: z.string().optional(),
  root: openSpanShape,
  opened: z.map(z.number(), z.record(z.string(), z.number())),
  firstCountedLine: z.number(),
  finished: z.array(finishedShape),
});

export const clockShape = fieldsOf<Clock>({
  nowUs: z.number(),
  line: z.number(),
  coarse: z.boolean(),
  lastProgressUs: z.number(),
});

export const runStepShape = fieldsOf<RunStep>({
  kind: word(),
  span: openSpanShape,
  unsure: z.literal(true).optional(),
  transform: z.string().optional(),
  checksPlan: z.literal(true).optional(),
});

export const testShape = fieldsOf<Test>({
  block: openSpanShape.optional(),
  blockHasWalk: z.boolean(),
  visits: z.array(openSpanShape),
  failure: z.string().optional(),
});

const underWay = z.strictObject({ span: openSpanShape, sure: z.boolean() }).optional();

export const backendShape = fieldsOf<BackendWork>({
  name: z.string().optional(),
  save: underWay,
  request: underWay,
  lastRequest: openSpanShape.optional(),
  lastSaveStartUs: z.number(),
  lastSaveEndUs: z.number(),
  endsOwed: z.number(),
  refusal: z.strictObject({ message: z.string(), walks: z.number() }).optional(),
  retried: z.strictObject({ name: z.string(), count: z.number() }).optional(),
});

export const runFactsShape = fieldsOf<RunFacts>({
  ended: z.boolean(),
  unit: z.string().optional(),
  unitAfter: z.array(z.string()).optional(),
  tool: word<Tool>().optional(),
  version: z.string().optional(),
  command: z.string().optional(),
  parallelism: z.number(),
  detailedExitCode: z.boolean(),
  workspace: z.string().optional(),
  level: word(),
  caveats: z.array(word<Caveat>()),
  cutLines: z.number(),
  hiddenBy: z.array(z.string()).optional(),
  dropped: z.number(),
  interrupted: z.boolean(),
  mode: z.string().optional(),
  targets: z.array(z.string()).optional(),
  stateHash: z.string().optional(),
  askedApproval: z.literal(true).optional(),
  asksApproval: z.literal(true).optional(),
  lockOnce: z.literal(true).optional(),
  pluginCache: z.literal(true).optional(),
  forced: z.literal(true).optional(),
  blind: z.literal(true).optional(),
  doubts: z.array(word<Doubt>()),
  silences: z.array(fieldsOf<Silence>({ startUs: z.number(), ms: z.number(), line: z.number() })),
  failure: z.string().optional(),
  printed: z.strictObject({ error: z.string().optional() }).optional(),
  lockHolder: z.string().optional(),
  lastHook: z.strictObject({ name: z.string(), exitCode: z.number().optional() }).optional(),
  unlocked: z.literal(true).optional(),
  crashed: z.boolean(),
  exceptions: z.array(spanEventShape),
  quotes: z.array(spanEventShape).optional(),
  takingFrames: z.boolean(),
  walkNames: z.array(z.string()),
  visits: z.number(),
  lostEnds: z.number(),
  bareWalks: z.number(),
  resourcesDone: z.number().optional(),
  pastLock: z.boolean().optional(),
});
