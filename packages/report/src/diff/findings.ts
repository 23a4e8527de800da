// The findings that came, grew, shrank or went between two runs. They name a cause where a table shows only its effect.
import { parseName } from "@tfwalk/tflog/names";
import { rollup, sort } from "d3-array";
import type { DigestFinding } from "../digest/digest-types.ts";
import { findAll } from "../findings/findings.ts";
import { clip } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import type { Finding, FindingKind } from "../report-types.ts";
import type { Pair } from "./causes.ts";
import type { Cause, ChangedFinding } from "./diff-types.ts";
import { noiseOf, standsOut } from "./noise.ts";

const blockOf = ({ span }: Finding): string => parseName(span?.name ?? "").block;
const one = (): string => "";

/** What makes a finding the same one in both runs. A kind without it is told by the tables, or is no regression. */
const IDENTITY: Record<FindingKind, ((finding: Finding) => string | undefined) | undefined> = {
  crash: undefined,
  unfinished: undefined,
  interrupted: undefined,
  failure: undefined,
  slow_resource: undefined,
  chain: undefined,
  parallelism: undefined,
  queueing: undefined,
  own_work: one,
  retries: one,
  provider_init: one,
  phase: ({ part }) =>
    part === "approval" || part === "variablePrompt" ? undefined : part?.replace(/^state(Read|Save)$/, "state"),
  evaluation: blockOf,
  depends_on: one,
  deferred_read: one,
  repeated_read: (finding) => blockOf(finding).split(".").slice(-3).join("."),
  refresh: ({ span }) => parseName(span?.name ?? "").resourceType,
  provider_calls: ({ span }) => span?.name,
  unexplained: one,
  outside_runs: undefined,
};

function keyOf(finding: Finding): string | undefined {
  const identity = IDENTITY[finding.kind]?.(finding);
  return identity === undefined ? undefined : `${finding.kind} ${identity}`;
}

export function compareFindings({ before, after, noiseMs }: Pair, changeMs: number): ChangedFinding[] {
  if (Math.abs(changeMs) < noiseMs) return [];
  // With a report's own threshold, a finding that barely crossed it would look new.
  const findingsOf = (measures: Measures) =>
    rollup(findAll(measures, { enoughMs: noiseMs / 2 }), ([first]) => first as Finding, keyOf);
  const [side, slower, faster] =
    changeMs > 0 ? (["after", after, before] as const) : (["before", before, after] as const);
  const others = findingsOf(faster);
  const changed = [...findingsOf(slower)].flatMap(([key, finding]) => {
    const otherMs = others.get(key)?.stakeMs ?? 0;
    if (key === undefined || finding.stakeMs < otherMs || !standsOut(otherMs, finding.stakeMs, noiseMs)) return [];
    return { ...finding, in: side, changeMs: Math.sign(changeMs) * (finding.stakeMs - otherMs) };
  });
  return sort(changed, (finding) => -Math.abs(finding.changeMs));
}

/** Those that no part of the wall time, resource or operation stands for. */
const NAMING = ["evaluation", "depends_on", "deferred_read", "repeated_read", "retries"] as const;

function asCause(finding: Finding): Pick<Cause, "kind" | "name" | "source"> | undefined {
  const kind = NAMING.find((each) => each === finding.kind);
  return (
    kind && { kind, name: kind === "retries" ? (finding.span?.name ?? "") : blockOf(finding), source: finding.source }
  );
}

export const causesAmong = (findings: ChangedFinding[]): Cause[] =>
  findings.flatMap((finding) => {
    const { stakeMs, changeMs } = finding;
    const cause = asCause(finding);
    const otherMs = stakeMs - Math.abs(changeMs);
    const [beforeMs, afterMs] = changeMs > 0 ? [otherMs, stakeMs] : [stakeMs, otherMs];
    return cause ? { ...cause, effectMs: changeMs, beforeMs, afterMs } : [];
  });

/** Those of one run, for a comparison with runs that are not known yet. */
export const namedFindings = (measures: Measures): DigestFinding[] =>
  findAll(measures, {
    enoughMs: noiseOf(measures.busyMs, measures.run.coarse) / 2,
  }).flatMap((finding) => {
    const cause = asCause(finding);
    return cause ? { ...cause, name: clip(cause.name), key: clip(keyOf(finding) ?? ""), stakeMs: finding.stakeMs } : [];
  });
