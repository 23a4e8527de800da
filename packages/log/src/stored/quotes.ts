import { fieldsOf, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Quote } from "../events/quote-events.ts";
import type { LastLine, LockQueue, Quotes, RAW } from "../quotes/state.ts";

const saidFields = {
  speaker: word<Quote["speaker"]>(),
  provider: z.string().optional(),
  resourceType: z.string().optional(),
  severe: z.literal(true).optional(),
  saidUs: z.number(),
  saidLine: z.number(),
};

const quoteShape = fieldsOf<Quote>({
  ...saidFields,
  message: z.string(),
  place: word<Quote["place"]>(),
  durationMs: z.number(),
  times: z.number(),
});

const lastLineShape = fieldsOf<Omit<LastLine, typeof RAW>>({
  ...saidFields,
  message: z.string().optional(),
  quietBeforeUs: z.number(),
  leadsCall: z.literal(true).optional(),
  stirredUs: z.number().optional(),
  activeUs: z.number(),
});

const lockQueueShape = fieldsOf<LockQueue>({
  provider: z.string().optional(),
  saidUs: z.number(),
  saidLine: z.number(),
  key: z.string(),
  waiting: z.number(),
  served: z.number(),
  lastedUs: z.number(),
});

export const quotesShape = fieldsOf<Quotes>({
  last: z.array(lastLineShape),
  silences: z.array(quoteShape),
  repeats: z.array(quoteShape),
  rowUs: z.number().optional(),
  locks: z.array(lockQueueShape).optional(),
  launching: z.string().optional(),
  complaint: quoteShape.optional(),
});
