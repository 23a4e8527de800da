import type { Tool } from "@tfwalk/model";
import type { Shape } from "@tfwalk/shape";
import { attributesShape, fieldsOf, shared, spanEventShape, spanShape, word } from "@tfwalk/shape";
import type { Caveat } from "@tfwalk/tflog";
import * as z from "zod";
import type { Clock, Finished, OpenSpan, RunFacts, RunStep, Spans } from "../run/state.ts";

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
  count: z.number(),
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
});

export const runFactsShape = fieldsOf<RunFacts>({
  ended: z.boolean(),
  unit: z.string().optional(),
  tool: word<Tool>().optional(),
  version: z.string().optional(),
  command: z.string().optional(),
  parallelism: z.number(),
  detailedExitCode: z.boolean(),
  workspace: z.string().optional(),
  level: word(),
  caveats: z.array(word<Caveat>()),
  cutLines: z.number(),
  dropped: z.number(),
  interrupted: z.boolean(),
  askedApproval: z.literal(true).optional(),
  failure: z.string().optional(),
  crashed: z.boolean(),
  exceptions: z.array(spanEventShape),
  takingFrames: z.boolean(),
  walkNames: z.array(z.string()),
  visits: z.number(),
  lostEnds: z.number(),
  bareWalks: z.number(),
});
