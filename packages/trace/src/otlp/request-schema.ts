// A saved trace may have been edited, or written by the Collector, so nothing in it is taken on trust.
import { planShape } from "@tfwalk/model/shape";
import * as z from "zod";

const hexId = (digits: number) =>
  z
    .string()
    .regex(new RegExp(`^[0-9a-fA-F]{${digits}}$`), `expected ${digits} hex digits`)
    .toLowerCase();
const traceId = hexId(32);
const spanId = hexId(16);
const optionalSpanId = z.union([z.literal(""), spanId]);

const microseconds = z
  .union([z.string().regex(/^\d{1,19}$/), z.number().nonnegative().lt(1e19)], "expected a time in nanoseconds")
  .transform((nanoseconds) => Number(BigInt(nanoseconds) / 1000n))
  .pipe(z.int());

const numeric = z.union([z.string(), z.number()]).optional();
const keyValues = z
  .array(
    z.object({
      key: z.string(),
      value: z
        .object({
          stringValue: z.string().optional(),
          boolValue: z.boolean().optional(),
          intValue: numeric,
          doubleValue: numeric,
          arrayValue: z
            .object({ values: z.array(z.object({ stringValue: z.string().optional() })).default([]) })
            .optional(),
        })
        .default({}),
    }),
  )
  .default([]);

const reference = z.object({ traceId, spanId });

const otlpSpan = z.object({
  traceId,
  spanId,
  parentSpanId: optionalSpanId.optional(),
  name: z.string().default(""),
  startTimeUnixNano: microseconds,
  endTimeUnixNano: microseconds,
  attributes: keyValues,
  events: z.array(z.object({ name: z.string(), timeUnixNano: microseconds, attributes: keyValues })).default([]),
  links: z.array(reference).default([]),
  status: z.object({ code: numeric, message: z.string().optional() }).default({}),
});

export const requestSchema = z.compile(
  z.object({
    resourceSpans: z.array(
      z.object({
        resource: z.object({ attributes: keyValues }).default({ attributes: [] }),
        scopeSpans: z.array(z.object({ spans: z.array(otlpSpan).default([]) })).default([]),
      }),
    ),
    tfwalk: z.looseObject({ version: z.int() }).optional(),
  }),
);

export const sideFieldSchema = z.object({ run: z.string(), detail: z.string().optional() });

const attributeValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);
const extras = z.object({
  after: z.array(z.string()).optional(),
  movedFrom: z.object({ traceId, parentSpanId: spanId }).optional(),
});
const rest = extras.extend({
  error: z.string().optional(),
  events: z
    .array(z.object({ name: z.string(), timeUs: z.int(), attributes: z.record(z.string(), attributeValue) }))
    .optional(),
  links: z.array(reference).optional(),
});

const detail = z.object({
  shapes: z.array(z.tuple([traceId, z.string()], z.string())),
  folded: z.array(
    z.tuple([
      z.int(),
      z.int(),
      spanId,
      optionalSpanId,
      z.string(),
      z.int(),
      z.int().min(0),
      z.array(attributeValue),
      rest,
    ]),
  ),
  extras: z.record(z.string(), extras.extend({ plan: planShape.optional() })),
});

let compiledDetail: typeof detail | undefined;
export const detailSchema = () => (compiledDetail ??= z.compile(detail));

export type KeyValues = z.infer<typeof keyValues>;
export type OtlpSpan = z.infer<typeof otlpSpan>;

/** The checked value, or an error that names the first field at fault. */
export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.infer<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0];
  throw new Error(`${issue?.path.join(".") || "the request"}: ${issue?.message}`);
}
