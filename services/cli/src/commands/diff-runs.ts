import { existsSync } from "node:fs";
import type { Diff } from "@tfwalk/analysis/diff/diff-types";
import type { RunTree } from "@tfwalk/analysis/run";
import { compare, notJudgedWarning, renderDiffMarkdown, renderDiffText } from "@tfwalk/present/diff";
import { diffNotJudged } from "@tfwalk/present/trends";
import type { DiffFlags } from "./diff.ts";
import { annotateGate } from "./diff-annotations.ts";
import { readFiles } from "./report-files.ts";
import { asJson, print, terminalOptions } from "./report-output.ts";
import { readStored } from "./report-stored.ts";
import { isId, tuneForStoredRuns } from "./stored-runs.ts";

/** A gate exits with 1 for a slowdown. */
const NO_VERDICT = 3;

const treesOf = (side: string, flags: DiffFlags): Promise<RunTree[]> =>
  isId(side) ? readStored([side], flags, flags.job) : readFiles([side], flags);

async function diffOf(sides: string[], flags: DiffFlags): Promise<Diff> {
  const [before = "", after = ""] = sides;
  const { baseline, job, threshold: limit } = flags;
  if (baseline === undefined && !sides.every(isId)) {
    return compare(await treesOf(before, flags), await treesOf(after, flags), limit);
  }
  const { ask, askBaseline, DIFF, isHistoryLacking, isMisuse } = await import("@tfwalk/store/query");
  const given = { job, threshold: limit && ("ms" in limit ? `${limit.ms}ms` : `${limit.percent}%`) };
  if (baseline === undefined) {
    if (!job) tuneForStoredRuns();
    return ask(DIFF, { ...given, before, after }, flags).catch((error) => {
      throw limit && isHistoryLacking(error) ? Object.assign(error, { exitCode: NO_VERDICT }) : error;
    });
  }
  const id = baseline === true ? before : baseline;
  if (id && !isId(id) && existsSync(id)) {
    throw new Error(`--baseline takes a stored run, not a file. Store it first: tfwalk trace --project NAME ${id}`);
  }
  const asked = id ? ask(DIFF, { ...given, baseline: id }, flags) : askBaseline({ ...given, baseline: true }, flags);
  // A history or a server that is away must not stop every merge. A wrong id is the caller's to mend.
  return asked.catch((error) => {
    if (id && isMisuse(error) && !isHistoryLacking(error)) throw error;
    return diffNotJudged(error.message);
  });
}

export async function diff(sides: string[], flags: DiffFlags): Promise<void> {
  const result = await diffOf(sides, flags);
  if (flags.json) await print(asJson(result));
  else await print(flags.markdown ? renderDiffMarkdown(result) : renderDiffText(result, terminalOptions()));
  const warning = notJudgedWarning(result);
  if (warning) annotateGate(warning, flags);
  if (result.threshold?.exceeded) throw new Error("the run is slower by more than --threshold allows");
}
