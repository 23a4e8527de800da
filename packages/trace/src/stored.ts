// A run's snapshot, which the parser keeps in Redis. docs/internals/formats.md says what a change to its shape takes.

import { contextShape, type Format, fieldsOf, jobShape, openStored } from "@tfwalk/model/shape";
import { parse, stringify } from "devalue";
import * as z from "zod";
import type { AlertFinding } from "./alerts/notice.ts";
import { watchShape } from "./alerts/stored.ts";
import type { TracedRun } from "./run.ts";
import {
  assemblyFromFormat1,
  assemblyFromFormat2,
  assemblyShape,
  foldingShape,
  overflowShape,
} from "./walks/stored/index.ts";

const SAVED_RUN: Format<TracedRun> = {
  name: "saved run",
  version: 3,
  shape: fieldsOf<TracedRun>({
    id: z.string(),
    context: contextShape,
    nextEvent: z.number(),
    readBy: z.string().optional(),
    lastLine: z.number(),
    rereading: z.literal(true).optional(),
    spanCount: z.number().optional(),
    ended: z.boolean(),
    silentMs: z.number(),
    inspectedSecond: z.number(),
    assembly: assemblyShape,
    watch: watchShape,
    sizing: z.strictObject({ folding: foldingShape, overflow: overflowShape }).optional(),
    job: jobShape.optional(),
  }),
  migrations: {
    1: (run: { assembly: never }) => ({ ...run, assembly: assemblyFromFormat1(run.assembly) }),
    2: (run: TracedRun) => {
      const { marked, markedLater = [] } = run.watch.stalls as { marked?: AlertFinding; markedLater?: AlertFinding[] };
      run.watch.stalls = { marks: marked && [marked, ...markedLater] };
      return { ...run, lastLine: run.assembly.clock.line, assembly: assemblyFromFormat2(run.assembly as never) };
    },
  },
};

/** Keeps Maps, Sets and shared references, which JSON would not. */
export const saveRun = (run: TracedRun): string => stringify({ version: SAVED_RUN.version, run });

export function restoreRun(text: string): TracedRun {
  const { version, run } = parse(text) as { version?: unknown; run?: unknown };
  return openStored(SAVED_RUN, version, run);
}
