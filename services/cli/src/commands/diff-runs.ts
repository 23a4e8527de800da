import { compare, renderDiffMarkdown, renderDiffText } from "@tfwalk/report";
import type { DiffFlags } from "./diff.ts";
import { asJson, print, readRuns, terminalOptions } from "./report-output.ts";

export async function diff(before: string, after: string, flags: DiffFlags): Promise<void> {
  const result = compare(await readRuns([before], flags), await readRuns([after], flags), flags.threshold);
  if (flags.json) await print(asJson(result));
  else await print(flags.markdown ? renderDiffMarkdown(result) : renderDiffText(result, terminalOptions()));
  if (result.threshold?.exceeded) throw new Error("the run is slower by more than --threshold allows");
}
