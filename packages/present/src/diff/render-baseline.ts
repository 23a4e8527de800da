// The first lines of a diff that holds runs against their baselines.

import type { Diff } from "@tfwalk/analysis/diff/diff-types";
import { counted, duration, percent, signed } from "@tfwalk/model/phrase";

const RUNS_NAMED = 5;

export function baselineTitle({ runs, verdict, notJudged }: Diff): string | undefined {
  if (notJudged) return `Not judged: ${notJudged}`;
  const [first] = runs;
  if (!first?.baseline) return undefined;
  if (runs.length > 1) {
    const count = (wanted: string) => runs.filter(({ baseline }) => baseline?.verdict === wanted).length;
    const slower = `Slower than usual: ${count("slower") || "none"} of ${counted(runs.length - count("unknown"), "run")}`;
    return count("unknown") > 0 ? `${slower}. Not judged: ${count("unknown")} more` : slower;
  }
  const { beforeMs, afterMs, changeMs, noiseMs, baseline } = first;
  const times = `${duration(afterMs)}, against a median of ${duration(beforeMs)} in ${counted(baseline.runs, "earlier run")}`;
  if (verdict === "same") return `Within noise (${duration(noiseMs)}) of the usual: ${times}`;
  return `${duration(Math.abs(changeMs))} ${verdict} than usual (${percent(Math.abs(changeMs), beforeMs)}): ${times}`;
}

export function baselineNotes({ runs, threshold, verdict, changeMs }: Diff): string[] {
  if (!threshold || verdict === "unknown") return [];
  if (runs.length > 1) {
    const over = runs.filter(({ baseline }) => baseline?.threshold?.exceeded).length;
    return [`${over || "None"} ${over > 1 ? "are" : "is"} over the threshold.`];
  }
  const limit = `the threshold of ${signed(threshold.limitMs)}`;
  if (threshold.exceeded) return [`That is over ${limit}.`];
  if (changeMs <= threshold.limitMs) return [`That is within ${limit}.`];
  return [
    `${verdict === "same" ? "Noise" : "The time likely lost to a slower machine"} does not count against ${limit}.`,
  ];
}

/** What a gate let through without a verdict, and why, in one line. Nothing if every run was judged. */
export function notJudgedWarning({ runs, notJudged }: Diff): string | undefined {
  if (runs.length === 0) return notJudged && `Not judged: ${notJudged}`;
  const each = runs.flatMap(({ name, baseline }) => (baseline?.notJudged ? `${name}: ${baseline.notJudged}` : []));
  const more = each.length > RUNS_NAMED ? `; and ${each.length - RUNS_NAMED} more` : "";
  return each.length > 0 ? `Not judged: ${each.slice(0, RUNS_NAMED).join("; ")}${more}` : undefined;
}
