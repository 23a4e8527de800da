// Checks for flags and query parameters alike. An empty value is none, as a form sends it.

import { NO_PROJECT, seriesKeyOf } from "@tfwalk/model/stored-run";
import parseDuration from "parse-duration";
import * as z from "zod";
import type { RunFilter } from "../history/index.ts";
import { isZone, startOfDay } from "./days.ts";
import { QueryError } from "./question.ts";

const MAX_TEXT_LENGTH = 1024;
const MAX_WHERE = 10;
const RESULTS = ["success", "failure", "cancellation", "incomplete", "unknown"] as const;

export const optional = <Value>(schema: z.ZodType<Value>) =>
  z.preprocess((value) => (value === "" ? undefined : value), schema.optional()).optional();

export const text = z
  .string("expected one value")
  .max(MAX_TEXT_LENGTH, `expected at most ${MAX_TEXT_LENGTH} characters`);

export const runId = text
  .min(1, "expected a run's id, or the beginning of one")
  .describe("A run's id, or its beginning.");

/** A switch: `?job`, `?job=1` or `?job=true`. */
export const yesOrNo = z
  .union([z.boolean(), z.literal("").transform(() => true), z.stringbool()], "expected true or false")
  .meta({ type: "boolean", anyOf: undefined })
  .optional();

export const count = (most: number) =>
  z.coerce
    .string()
    .refine((value) => /^[1-9]\d*$/.test(value) && Number(value) <= most, `expected a whole number from 1 to ${most}`)
    .transform(Number)
    .meta({ type: "integer", minimum: 1, maximum: most });

/** Milliseconds. */
export const duration = text
  .regex(/^(\d+(\.\d+)?(ms|s|m|h|d|w))+$/, "expected a duration such as 30m, 12h or 7d")
  .transform((value) => parseDuration(value) ?? 0)
  .describe("A duration such as 30m, 12h or 7d.");

const pair = z
  .string()
  .max(2 * MAX_TEXT_LENGTH, `expected at most ${2 * MAX_TEXT_LENGTH} characters`)
  .trim()
  .regex(/^[^=]+=/, "expected KEY=VALUE, such as team=payments")
  .transform((value): [string, string] => [
    value.slice(0, value.indexOf("=")).trim(),
    value.slice(value.indexOf("=") + 1).trim(),
  ]);

/** With or without the mark that a list prints before it, or that GitLab does. */
const pullRequest = text
  .trim()
  .transform((value) => value.replace(/^[#!]\s*/, ""))
  .refine(Boolean, "expected a number such as 42");

/** Git takes a hash in capitals too. */
const commit = text.trim().transform((value) => (/^[0-9a-f]+$/i.test(value) ? value.toLowerCase() : value));

const [DATE, MOMENT] = [z.iso.date(), z.iso.datetime({ offset: true })];
const isDate = (value: string): boolean => DATE.safeParse(value).success;
const dateOrMoment = text
  .refine(
    (value) => isDate(value) || MOMENT.safeParse(value).success,
    "expected a date such as 2026-12-24, or a time such as 2026-12-24T09:30:00Z",
  )
  .describe("A date such as 2026-12-24, or a time such as 2026-12-24T09:30:00Z.");

/** The runs' time. Dates are read and worded in `zone`, or else in UTC. */
export const periodParameters = {
  since: optional(duration),
  from: optional(dateOrMoment),
  to: optional(dateOrMoment),
  zone: optional(text.refine(isZone, "expected a time zone such as Europe/Berlin or UTC")),
};

export const seriesParameters = {
  project: optional(text.describe("A project's name, or its beginning and a *.")),
  workspace: optional(text),
  command: optional(text),
  owner: optional(text),
  state: optional(text),
  mode: optional(text),
};

export const filterParameters = {
  ...seriesParameters,
  result: optional(z.enum(RESULTS, `expected one of ${RESULTS.join(", ")}`)),
  pullRequest: optional(pullRequest),
  commit: optional(commit),
  branch: optional(text.trim()),
  ...periodParameters,
  where: z
    .preprocess(
      (value) => [value].flat().filter(Boolean),
      z.array(pair).max(MAX_WHERE, `expected at most ${MAX_WHERE}`),
    )
    .describe("Resource attributes, each as KEY=VALUE.")
    .optional(),
};

export function filterOf(parameters: z.output<z.ZodObject<typeof filterParameters>>): RunFilter {
  const { project, result, pullRequest, commit, branch, where, since, from, to, zone } = parameters;
  const msOf = (value: string, later: number) => (isDate(value) ? startOfDay(value, zone, later) : Date.parse(value));
  const [fromMs, untilMs] = [from ? msOf(from, 0) : undefined, to ? msOf(to, 1) : undefined];
  if (fromMs !== undefined && untilMs !== undefined && fromMs > untilMs - 1) {
    throw new QueryError(400, `from: ${from} is after the end of the range, ${to}`);
  }
  const sinceMs = since === undefined ? fromMs : Math.max(fromMs ?? 0, Date.now() - since);
  return {
    ...seriesKeyOf(parameters),
    ...(project === NO_PROJECT && { project: "" }),
    ...{ result, pullRequest, commit, branch, where, sinceMs, untilMs },
  };
}
