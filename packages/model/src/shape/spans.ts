// The parts of the model that are stored.

import * as z from "zod";
import type { Action, Attributes, PlannedStep, RunContext, Span, SpanEvent } from "../index.ts";
import { fieldsOf, type Shape, word } from "./shape.ts";

const anyAttributes = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).optional(),
);
const reference = { traceId: z.string(), spanId: z.string() };

export const attributesShape = anyAttributes as Shape<Attributes>;

export const spanEventShape = fieldsOf<SpanEvent>({
  name: z.string(),
  timeUs: z.number(),
  attributes: attributesShape,
});

export const planShape = z.array(
  fieldsOf<PlannedStep>({
    name: z.string(),
    action: word<Action>().optional(),
    provider: z.string().optional(),
    after: z.array(z.number()),
  }),
);

export const spanShape = fieldsOf<Span>({
  ...reference,
  parentSpanId: z.string().optional(),
  name: z.string(),
  type: word(),
  startUs: z.number(),
  endUs: z.number(),
  error: z.string().optional(),
  attributes: attributesShape,
  events: z.array(spanEventShape),
  links: z.array(z.strictObject(reference)),
  after: z.array(z.string()).optional(),
  plan: planShape.optional(),
  folded: z.literal(true).optional(),
  movedFrom: z.strictObject({ traceId: z.string(), parentSpanId: z.string() }).optional(),
});

/** A later tailer may know more of a run than this release does. */
export const contextShape: Shape<RunContext> = z.looseObject({
  resource: anyAttributes,
  traceparent: z.string().optional(),
  traceId: z.string().optional(),
  unit: z.string().optional(),
});
