import * as z from "zod";
import type { Expected } from "../expected.ts";

export const expectedShape: z.ZodType<Expected> = z.object({
  project: z.string().optional(),
  workspace: z.string().optional(),
  state: z.string().optional(),
  usualMs: z.record(z.string(), z.number().nonnegative()),
});
