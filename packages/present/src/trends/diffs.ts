// The JSON of a diff, where history stands in for the spans of a side.
import { DIFF_VERSION, type Diff, type RunDiff, type Threshold, type Verdict } from "@tfwalk/analysis/diff/diff-types";
import { noiseOf, verdictOf } from "@tfwalk/analysis/diff/noise";
import { compareProfiles } from "@tfwalk/analysis/profile/compare-profiles";
import { printable } from "@tfwalk/analysis/run/span-tree";
import { judge, type NamedRun, type PastRun } from "@tfwalk/analysis/trends";
import { shortId } from "@tfwalk/model";
import { seriesKeyOf } from "@tfwalk/model/stored-run";
import { rollup, sort, sum } from "d3-array";
import { machineNote, notesOf, projectsWarning } from "../diff/compare.ts";
import { allowanceFor, doubtOf, notesOn } from "./baseline.ts";
import { seriesName } from "./render.ts";

const GRAVEST_FIRST: Verdict[] = ["slower", "faster", "same", "unknown"];

/** A comparison with the baseline that could not begin. */
export function diffNotJudged(reason: string): Diff {
  const times = { beforeMs: 0, afterMs: 0, changeMs: 0, noiseMs: 0 };
  return { version: DIFF_VERSION, ...times, verdict: "unknown", notJudged: printable(reason), warnings: [], runs: [] };
}

/** Each run against the successful runs of its series before it. The totals are those of the runs that were judged. */
export function diffWithBaseline(held: { run: NamedRun; earlier: PastRun[] }[], limit?: Threshold): Diff {
  const among = held.map(({ run }) => run);
  const namesakes = rollup(
    among,
    ({ length }) => length,
    (run) => seriesName(run, among),
  );
  const all = held.map(({ run, earlier }) => {
    const judgement = judge(run, earlier, limit);
    const { beforeMs, afterMs, changeMs, noiseMs, causes, versions, members, verdict, threshold } = judgement;
    const runId = run.id;
    const [name, notJudged] = [seriesName(run, among), doubtOf(judgement)];
    const ofOtherBranches = judgement.ofOtherBranches || undefined;
    return {
      name: namesakes.get(name) === 1 ? name : `${name}, run ${shortId(runId)}`,
      onlyIn: members.length === 0 ? "after" : undefined,
      ...{ beforeMs, afterMs, changeMs, noiseMs, causes, versions, findings: [] },
      machine: !notJudged && judgement.machine?.measured ? allowanceFor(judgement.machine) : undefined,
      notes: [...(notJudged && held.length > 1 ? [`Not judged: ${notJudged}.`] : []), ...notesOn(run, judgement)],
      baseline: {
        runId,
        ...seriesKeyOf(run),
        runs: members.length,
        ofOtherBranches,
        verdict,
        notJudged,
        threshold,
      },
    } satisfies RunDiff;
  });
  const runs = sort(
    all,
    ({ baseline }) => !baseline.threshold?.exceeded,
    ({ baseline }) => GRAVEST_FIRST.indexOf(baseline.verdict),
    ({ changeMs }) => -Math.abs(changeMs),
  );
  const verdict = runs[0]?.baseline.verdict ?? "unknown";
  const counting = runs.filter(({ baseline }) => verdict === "unknown" || baseline.verdict !== "unknown");
  const total = (key: "beforeMs" | "afterMs" | "changeMs" | "noiseMs") => sum(counting, (run) => run[key]);
  const [doubt, ...otherDoubts] = new Set(runs.map(({ baseline }) => baseline.notJudged));
  return {
    version: DIFF_VERSION,
    beforeMs: total("beforeMs"),
    afterMs: total("afterMs"),
    changeMs: total("changeMs"),
    noiseMs: total("noiseMs"),
    verdict,
    notJudged: doubt && (otherDoubts.length > 0 ? `all ${runs.length} runs, for the reasons below` : doubt),
    threshold: runs[0]?.baseline.threshold,
    warnings: [],
    runs,
  };
}

/** Two runs, of which one or both have lost their spans. */
export function diffOfProfiles(before: NamedRun, after: NamedRun, threshold?: Threshold): Diff {
  const noiseMs = noiseOf(
    Math.max(before.busyMs, after.busyMs),
    Boolean(before.profile?.coarse || after.profile?.coarse),
  );
  const change = { beforeMs: before.busyMs, afterMs: after.busyMs, changeMs: after.busyMs - before.busyMs, noiseMs };
  const sides = before.profile && after.profile && { before: [before.profile], after: [after.profile], noiseMs };
  const explained = sides && compareProfiles(sides);
  const factsOf = (run: NamedRun) => ({ ...run, estimated: run.profile?.estimated });
  const projectsOf = ({ project }: NamedRun) => (project ? [printable(project)] : []);
  const gone = explained
    ? "One run's spans are no longer kept, so only the resources in its summary are compared."
    : "The history keeps too little detail of one of the runs to say why.";
  return {
    version: DIFF_VERSION,
    ...change,
    ...verdictOf(change, threshold),
    warnings: projectsWarning(projectsOf(before), projectsOf(after)),
    runs: [
      {
        name: seriesName(after),
        ...change,
        causes: [],
        versions: [],
        ...explained,
        findings: [],
        machine: sides && machineNote(sides, change.changeMs),
        notes: [...notesOf(factsOf(before), factsOf(after)), gone],
      },
    ],
  };
}
