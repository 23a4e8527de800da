import type { ProviderName } from "@tfwalk/log/names";
import { fieldsOf, type Shape } from "@tfwalk/model/shape";
import * as z from "zod";
import type { CallSummary, Replies } from "../open-work.ts";
import type { Queue } from "../queue.ts";

export const queueShape = <Item>(item: Shape<Item>): Shape<Queue<Item>> =>
  z.strictObject({ items: z.array(item), head: z.number() });

export const providerNameShape = fieldsOf<ProviderName>({
  type: z.string(),
  alias: z.string().optional(),
  module: z.string().optional(),
});

export const repliesShape = fieldsOf<Replies>({
  answeredUs: z.number().optional(),
  askedUs: z.number().optional(),
  refused: z
    .strictObject({ call: z.string(), as: z.string(), count: z.number(), sinceUs: z.number(), lastUs: z.number() })
    .optional(),
  over: z.literal(true).optional(),
  unseen: z.literal(true).optional(),
  inferred: z.literal(true).optional(),
});

export const callSummaryShape = fieldsOf<CallSummary>({
  name: z.string(),
  startUs: z.number(),
  line: z.number().optional(),
  open: z.boolean(),
  inferred: z.literal(true).optional(),
  retries: z.number().optional(),
  replies: repliesShape.optional(),
});
