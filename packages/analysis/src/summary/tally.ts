// What a summary needs of one run. History keeps it in the run's row: add fields, and change none.
import type { PhrasePart } from "@tfwalk/model/phrase";
import { fieldsOf } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Part } from "../report-types.ts";

/** What is absent could not be counted. */
export interface Tally {
  version: 1;
  partsMs?: Partial<Record<Part, number>>;
  /** The title of each cause, which is the same in every run that it fails. */
  failures?: PhrasePart[][];
  /** By the fix's id. Together they are no more than the run took. */
  savingsMs?: Record<string, number>;
  /** Runs of one series can show the same fixes only if they have the same. */
  traits?: string;
}

/** `z.record` would copy each, which is a fifth of a large summary's time. */
const milliseconds = z
  .custom<Record<string, number>>((value) => value instanceof Object && Object.values(value).every(Number.isFinite))
  .optional();

const SHAPE = fieldsOf<Tally>({
  version: z.literal(1),
  partsMs: milliseconds,
  failures: z.array(z.array(z.union([z.string(), z.object({ literal: z.string() })]))).optional(),
  savingsMs: milliseconds,
  traits: z.string().optional(),
});

/** From its parsed JSON. One that is damaged, or from a later release, counts nothing. */
export const openTally = (stored: unknown): Tally => SHAPE.safeParse(stored).data ?? { version: 1 };

export interface TalliedRun {
  id: string;
  project: string;
  /** Equal for the runs of one series, and of those that differ from it only in their mode. */
  series: string;
  mode: string;
  /** Its value of what the runs are grouped by. */
  group: string;
  startedAtMs: number;
  durationMs: number;
  failed: boolean;
  /** A run of its series and commit began after its end, and succeeded. */
  passedOnRetry: boolean;
  comparable: boolean;
  /** It is of a pull request, or of a branch that is not the default one. */
  proposed: boolean;
  /** Absent until the run has been analysed. */
  tally?: Tally;
}
