// Time that went on something other than resources.
import { greatest, sum } from "d3-array";
import { code, counted, duration, joined, type Phrase, percent, phrase, some } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import { lostByOwner, totalRetries } from "../measure/retries.ts";
import { callsOf, countLaunches, initsOf } from "../measure/totals.ts";
import type { Finding, Phase } from "../report-types.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { placeOf } from "../run/run-tree.ts";
import { addressOf, descendants, stepOf, type TreeSpan } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { timeOf } from "./wording.ts";

export function findRetries({ run, losses, critical, estimated }: Measures): Finding[] {
  const worst = greatest(losses, lengthOf);
  if (!worst) return [];
  const lostUs = lostByOwner(losses);
  const onPathUs = sum(lostUs, ([owner, us]) => (critical.has(owner) ? us : 0));
  const savingUs = -effectUs(run, new Map([...lostUs].map(([owner, us]) => [owner, -us])));
  // A call that is tied to no resource is on no known path; at worst the whole walk waited for it.
  const looseUs = coveredUs(losses.filter((loss) => !loss.owner));
  const stakeMs = toMs(Math.min(coveredUs(losses), Math.max(onPathUs, savingUs) + looseUs));
  const { retries, throttled, lostMs, operations } = totalRetries(losses);
  const cause = throttled * 2 >= losses.length ? "Throttling" : "Retried API calls";
  const counts = throttled >= retries ? counted(throttled, "throttled call") : counted(retries, "retry", "retries");
  const names = some(operations.map((operation) => operation.name));
  const hit = greatest(lostUs, ([, us]) => us)?.[0];
  const details = [phrase`${counts} lost ${duration(lostMs)} in all, in ${names}.`];
  if (hit) details.push(phrase`Worst hit: ${code(addressOf(hit))}.`);
  const title = phrase`${cause} cost ${looseUs > 0 ? `up to ${duration(stakeMs)}` : timeOf(stakeMs, estimated)}`;
  return [
    {
      kind: "retries",
      stakeMs,
      title,
      details,
      estimated: estimated || looseUs > 0,
      span: placeOf(run, hit ?? worst.call),
    },
  ];
}

export function findProviderInit({ run, wallTimeMs, critical }: Measures): Finding[] {
  const inits = initsOf(run);
  const blocking = inits.filter(({ parent }) => parent?.type !== "vertex" || critical.has(parent));
  const slowest = greatest(blocking.length > 0 ? blocking : inits, lengthOf);
  if (!slowest) return [];
  const mostOf = (spans: TreeSpan[]) => {
    const longest = greatest(spans, lengthOf);
    return longest && lengthOf(longest) >= lengthOf(slowest) / 3 ? [longest] : [];
  };
  const timed = (span: TreeSpan) => phrase`${duration(toMs(lengthOf(span)))} in ${code(span.name)}`;
  const parts = [...mostOf(slowest.children), ...mostOf(callsOf(descendants(slowest)))].map(timed);
  const inside = parts.length > 0 ? phrase`: ${joined(parts, ", with ")}` : "";
  const time = timeOf(wallTimeMs.providerInit, run.coarse);
  return [
    {
      kind: "provider_init",
      stakeMs: wallTimeMs.providerInit,
      title: phrase`Starting providers held the run up for ${time}, over ${counted(countLaunches(inits), "launch", "launches")}`,
      details: [phrase`The slowest was ${code(slowest.name)}, at ${duration(toMs(lengthOf(slowest)))}${inside}.`],
      estimated: run.coarse,
      span: placeOf(run, slowest),
    },
  ];
}

const PHASE_FINDINGS: { phase: Phase; title: string; steps: string[]; detail?: Phrase }[] = [
  { phase: "stateLock", title: "Getting the state lock", steps: ["state_lock"] },
  { phase: "stateRead", title: "Reading the state", steps: ["state_read"] },
  { phase: "approval", title: "Waiting for approval", steps: ["approval"] },
  { phase: "graphBuild", title: "Building graphs", steps: ["graph_build"] },
  { phase: "install", title: "Installing modules and providers", steps: ["module_install", "provider_install"] },
  {
    phase: "startup",
    title: "Start-up",
    steps: [],
    detail: phrase`This is loading the configuration and the backend.`,
  },
  {
    phase: "other",
    title: "Work between and after the walks",
    steps: [],
    detail: phrase`This is where Terraform prints the plan and saves the state.`,
  },
];

export function findSlowPhases({ run, wallTimeMs, durationMs }: Measures): Finding[] {
  return PHASE_FINDINGS.flatMap(({ phase, title, steps, detail }) => {
    // With no walk in the log, there is no telling what the time went on.
    if (wallTimeMs[phase] === 0 || (steps.length === 0 && run.walks.length === 0)) return [];
    const spans = run.spans.filter((span) => steps.includes(stepOf(span) ?? ""));
    const longest = greatest(spans, lengthOf);
    const details = detail ? [detail] : [];
    if (longest && phase === "install") {
      details.push(phrase`The longest step was ${code(longest.name)}, at ${duration(toMs(lengthOf(longest)))}.`);
    }
    const stakeMs = wallTimeMs[phase];
    return {
      kind: "phase",
      stakeMs,
      title: phrase`${title} took ${timeOf(stakeMs, run.coarse)}, ${percent(stakeMs, durationMs)} of the run`,
      details,
      estimated: run.coarse,
      span: longest && placeOf(run, longest),
    };
  });
}

/** A long walk that no other finding accounts for, as in a log with no vertices. */
export function findBareWalks({ run, wallTimeMs, durationMs, estimated }: Measures): Finding[] {
  const walk = greatest(run.walks, (each) => lengthOf(each.span));
  if (!walk || walk.resources.length > 0) return [];
  const stakeMs = Math.min(toMs(lengthOf(walk.span)), wallTimeMs.refresh + wallTimeMs.changes);
  const calls = callsOf(walk.spans);
  const inCalls = duration(toMs(coveredUs(calls)));
  return [
    {
      kind: "phase",
      stakeMs,
      title: phrase`The ${code(walk.name)} walk took ${timeOf(stakeMs, estimated)}, ${percent(stakeMs, durationMs)} of the run`,
      details: [
        phrase`The log names no resource in it.`,
        ...(calls.length > 0 ? [phrase`Its ${counted(calls.length, "API call")} took ${inCalls}.`] : []),
      ],
      estimated,
      span: placeOf(run, walk.span),
    },
  ];
}
