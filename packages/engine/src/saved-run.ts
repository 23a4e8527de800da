import { parse, stringify } from "devalue";
import type { Run } from "./run.ts";

/** Raise this, and migrate in `restoreRun`, whenever a field of the state is added, dropped or given a new meaning. */
const VERSION = 1;

/** Keeps Maps, Sets and shared references, which JSON would not. */
export const saveRun = (run: Run): string => stringify({ version: VERSION, run });

export function restoreRun(text: string): Run {
  const { version, run } = parse(text) as { version: number; run: Run };
  if (version !== VERSION) throw new Error(`The saved run has format ${version}, which needs a newer tfwalk.`);
  return run;
}
