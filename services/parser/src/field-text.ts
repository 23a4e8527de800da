import * as z from "zod";

export const offsetText = z.string().regex(/^\d+$/).transform(BigInt);

/** Gives nothing for text that is not JSON. The parser's own error would quote it. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The error never quotes the value, which anyone who can write to Redis may have filled. */
export function parsed<Value>(shape: z.ZodType<Value>, stored: unknown, what: string): Value {
  const result = shape.safeParse(stored);
  if (!result.success) throw new Error(`${what} is damaged`);
  return result.data;
}
