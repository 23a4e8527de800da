import type { LiveSource } from "@tfwalk/model/live-view";
import type * as z from "zod";
import type { HistoryReader } from "../history/index.ts";
import { LookupError } from "../history/lookup-error.ts";

/** Flags as they were typed, or the parameters of an address. A list is a flag that was repeated. */
export type Given = Record<string, string | string[] | boolean | number | undefined>;

/** What was asked cannot be answered. `status` is the route's, and 400 is a misuse of the command. */
export class QueryError extends Error {
  readonly status: number;

  constructor(status: number, message: string, options?: ErrorOptions) {
    super(message, options);
    this.status = status;
  }
}

const STATUS = { unknown: 404, none: 404, ambiguous: 400, expired: 410 };

/** Nothing for an error that is not the asker's. */
export function refusalOf(error: unknown): QueryError | undefined {
  if (error instanceof LookupError) return new QueryError(STATUS[error.problem], error.message, { cause: error });
  return error instanceof QueryError ? error : undefined;
}

/** What was asked is wrong, as an id that no run has is. A refused token or a failing server is not that. */
export const isMisuse = (error: unknown): boolean =>
  error instanceof QueryError && Object.values(STATUS).includes(error.status);

/** A command and its route. */
export interface Question<Parameters, Answer> {
  /** With `:name` for a parameter that is part of it. */
  route: string;
  parameters: z.ZodType<Parameters>;
  answer(history: HistoryReader, parameters: Parameters, live: LiveSource): Promise<Answer>;
}

export function checked<Parameters>(schema: z.ZodType<Parameters>, given: Given): Parameters {
  // Compiling a check pays only where it is used many times.
  const result = schema.safeParse(given, { jitless: true });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => [path[0], message].filter(Boolean).join(": "));
  throw new QueryError(400, problems.join("; "));
}
