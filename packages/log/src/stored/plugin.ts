import { fieldsOf, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { HttpHabit, LongLine, PendingRecord, RetriedCall, WireDump } from "../plugin/state.ts";
import type { KeyRules } from "../scrub/keys.ts";
import type { KnownFromLog } from "../scrub/log-knowledge.ts";
import { originShape } from "./origin.ts";

const factsShape = z.record(z.string(), z.string().optional());

export const pendingRecordShape = fieldsOf<PendingRecord>({
  opening: z.string(),
  facts: factsShape,
  origin: originShape,
  openField: z.string().optional(),
  inMessage: z.literal(true).optional(),
});

const dumpShape = fieldsOf<WireDump>({
  provider: z.string(),
  family: z.string(),
  direction: word(),
  part: word(),
  linesLeft: z.number(),
  origin: originShape,
  facts: factsShape,
});

const longLineShape = fieldsOf<LongLine>({ provider: z.string(), record: pendingRecordShape, cutField: z.string() });

const retriedCallShape = fieldsOf<RetriedCall>({
  invocation: z.string(),
  line: z.number(),
  dueUs: z.number(),
  told: z.literal(true).optional(),
});

export const keyRulesShape = fieldsOf<KeyRules>({
  machineSalt: z.string().optional(),
  notSecret: z.array(z.string()),
});

export const knownShape = fieldsOf<KnownFromLog>({
  names: z.array(z.string()),
  values: z.array(z.tuple([z.number(), z.string()])),
});

export const pluginReadingFields = {
  dumps: z.array(dumpShape),
  lastBuiltIn: z.string().optional(),
  longLines: z.array(longLineShape).optional(),
  httpHabits: z
    .array(
      fieldsOf<HttpHabit>({
        provider: z.string(),
        logs: z.enum(["exactly", "answers"]).optional(),
        requests: z.number(),
        bare: z.enum(["asked", "answered"]).optional(),
        calls: z.array(retriedCallShape).optional(),
      }),
    )
    .optional(),
  hiddenBy: z.array(z.string()).optional(),
  azureSdkLogs: z.literal(true).optional(),
};
