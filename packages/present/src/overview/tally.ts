// A run's report, as far as a summary of many runs needs it.
import type { RunProfile } from "@tfwalk/analysis/profile";
import type { Finding, RunReport } from "@tfwalk/analysis/report-types";
import type { FactsOf } from "@tfwalk/analysis/rules";
import { causeOf, type Tally, withoutParticulars } from "@tfwalk/analysis/summary";
import type { SummaryFix } from "@tfwalk/analysis/summary/summary-types";
import { stepFacts } from "@tfwalk/model";
import { clip, code, type Phrase, phrase } from "@tfwalk/model/phrase";
import type { StoredFinding } from "@tfwalk/model/stored-run";
import { sort } from "d3-array";
import { wordFinding } from "../findings/findings.ts";

export type FixWords = Pick<SummaryFix, "id" | "textParts" | "source">;

const MOST_FIXES = 20;
const UNSAID = ", for a reason that is not in the log";

const isCause = ({ kind }: { kind: string }): boolean => kind === "crash" || kind === "failure";

/** What Terraform itself was doing is part of the cause. What a provider was doing tells only of the resource. */
function titleOfError(error: string | undefined): Phrase | undefined {
  if (!error || /^(?:exit status \d+|failed)$/.test(error)) return undefined;
  const cause = error.startsWith("the state could not") ? withoutParticulars(error) : causeOf(error);
  return cause ? code(clip(cause)) : undefined;
}

/** It names no resource and no time. */
function titleOf(finding: Finding): Phrase {
  const { rule, facts, title } = finding;
  const { error, provider } = facts as { error?: string; provider?: string };
  const reworded = (changed: object) => wordFinding({ ...finding, facts: { ...facts, ...changed } }, 0).title;
  switch (rule) {
    case "resource_failure":
      return titleOfError(error) ?? phrase`A resource failed${UNSAID}`;
    case "step_failure":
    case "unsaved_state": {
      const { doing } = stepFacts((facts as FactsOf<"step_failure">).activity.step);
      return titleOfError(error) ?? phrase`The run failed${doing ? ` while ${doing}` : ""}${UNSAID}`;
    }
    case "run_failure":
      return titleOfError(error) ?? phrase`${reworded({ exitCode: undefined })}${UNSAID}`;
    case "crash":
      return reworded({ verb: undefined, error: error && withoutParticulars(error) });
    case "cycle":
      return phrase`The run failed on a dependency cycle`;
    case "launch_failure":
      return phrase`The ${code(provider ?? "")} provider did not start`;
    default:
      return title;
  }
}

/** Savings overlap, so the largest counts in full, and each other with no more than is left of the run. */
function savingsOf(fixes: RunReport["fixes"], leftMs: number): Record<string, number> {
  return Object.fromEntries(
    fixes.map(({ id, savingMs }) => {
      const ms = Math.min(leftMs, Math.round(savingMs));
      leftMs -= ms;
      return [clip(id), ms];
    }),
  );
}

export function tallyOf(report: RunReport, profile: RunProfile): { tally: Tally; words: FixWords[] } {
  const fixes = sort(report.fixes, (fix) => -fix.savingMs).slice(0, MOST_FIXES);
  const causes = report.findings.filter((each) =>
    report.result === "failure" ? isCause(each) : each.kind === "crash",
  );
  const traits = [profile.changed > 0 && "changes", profile.estimated && "estimated", profile.usage && "sampled"];
  return {
    tally: {
      version: 1,
      partsMs: profile.partsMs,
      failures: causes.length > 0 ? causes.map((finding) => titleOf(finding).parts) : undefined,
      savingsMs: savingsOf(fixes, report.durationMs),
      traits: traits.filter(Boolean).join(),
    },
    words: fixes.map(({ id, text, source }) => ({ id: clip(id), textParts: text.parts, source })),
  };
}

/** For a run whose spans were gone before it had a tally. Release 0.1.0 kept only its first finding, and only in words. */
export function tallyOfDigest(profile: RunProfile | undefined, first: StoredFinding | undefined): Tally {
  const title = first && isCause(first) ? titleOfError(/: (.+)/s.exec(first.title)?.[1]) : undefined;
  return { version: 1, partsMs: profile?.partsMs, failures: title && [title.parts] };
}
