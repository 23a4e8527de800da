import { fieldsOf, type Shape, shared } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Answer, Attempt, Attempts, Failure } from "../provider/http-state.ts";
import { callSummaryShape, queueShape, repliesShape } from "./parts.ts";
import { openSpanShape } from "./run.ts";
import { rpcShape, vertexShape } from "./walk.ts";

const attemptShape: Shape<Attempt> = shared<Attempt>("attempt", () => ({
  span: openSpanShape,
  pair: z.string(),
  invocation: z.string().optional(),
  rpc: rpcShape.optional(),
  vertex: vertexShape.optional(),
  silentEnd: z.boolean(),
  summary: callSummaryShape,
  exchange: z.string().optional(),
  target: z.string().optional(),
  tentative: z.literal(true).optional(),
  announced: z.literal(true).optional(),
  firstTryUs: z.number().optional(),
  retried: z.literal(true).optional(),
  repeatedUs: z.number().optional(),
  mayBeOver: z.literal(true).optional(),
}));

const failureShape = fieldsOf<Failure>({
  spanId: z.string().optional(),
  endUs: z.number(),
  resend: z.number(),
  throttled: z.literal(true).optional(),
  retryAfterMs: z.number().optional(),
  passedOver: z.literal(true).optional(),
});

const answerShape = fieldsOf<Answer>({
  untilUs: z.number(),
  durationMs: z.number().optional(),
  rpc: z.string().optional(),
});

export const attemptsShape = fieldsOf<Attempts>({
  open: z.map(z.string(), z.array(attemptShape)),
  openCount: z.number(),
  failed: queueShape(attemptShape),
  retryable: z.map(z.string(), z.array(failureShape)),
  lastTargets: z.map(z.string(), z.string()).optional(),
  answers: z.map(z.string(), answerShape).optional(),
  replies: z.map(z.string(), repliesShape).optional(),
});
