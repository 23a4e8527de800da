import type { Configuration } from "@tfwalk/config";
import { sort } from "d3-array";
import type { Measures } from "../measure/measures.ts";
import type { Finding, FindingKind } from "../report-types.ts";
import { placeOf } from "../run/run-tree.ts";
import type { Candidate, Evidence } from "./candidate.ts";
import { findDeferredReads } from "./deferred-reads.ts";
import { findDependsOn } from "./depends-on.ts";
import { findEvaluation } from "./evaluation.ts";
import { findFailingCalls } from "./failing-calls.ts";
import { findGraphBuilding } from "./graph-building.ts";
import { findInstalling } from "./installing.ts";
import { findLooseCalls } from "./loose-calls.ts";
import { findOtherStates } from "./other-states.ts";
import { findOwnWork } from "./own-work.ts";
import { findProviderInit } from "./provider-init.ts";
import { findRefresh } from "./refresh.ts";
import { findRepeatedReads } from "./repeated-reads.ts";
import { findQueueing, type SlotAdvice } from "./slots.ts";
import { findSlowWork } from "./slow-work.ts";
import { sourceOf } from "./source.ts";
import { findBackendCalls, findStateTraffic } from "./state.ts";
import { findTrouble } from "./trouble.ts";
import { findSpreadWork, findUnexplained } from "./unexplained.ts";
import { findWaits } from "./waits.ts";

const MIN_SHARE = 0.05;
const MIN_STAKE_MS = 200;
/** Between whole-second stamps, one second may be no time at all. */
const MIN_COARSE_STAKE_MS = 1500;
/** Of two things in turn, running them together saves half. A cause that is worth less does not lead its symptom. */
const MIN_SHARE_OF_SYMPTOM = 0.45;

/** The lines of one resource name it. All else in a log that several processes share may be of any of them. */
const SURE_DESPITE_OVERLAP = new Set<FindingKind>(["slow_resource", "retries"]);

/** By the time at stake, but with each cause above its symptoms. */
function rank(candidates: Candidate[]): Candidate[] {
  const ranked: Candidate[] = [];
  for (const cause of sort(candidates, (each) => -each.stakeMs)) {
    const symptom = ranked.findIndex(
      (other) => cause.stakeMs >= other.stakeMs * MIN_SHARE_OF_SYMPTOM && cause.causes?.(other),
    );
    ranked.splice(symptom < 0 ? ranked.length : symptom, 0, cause);
  }
  return ranked;
}

interface FindOptions {
  slots?: SlotAdvice;
  configuration?: Configuration;
  enoughMs?: number;
}

/** What is too small to matter, or to measure, is left out. */
export function findAll(measures: Measures, { slots, configuration, ...options }: FindOptions): Finding[] {
  const { run, busyMs } = measures;
  // A long wait for a person must not hide what the machine did.
  const enoughMs = options.enoughMs ?? Math.max(busyMs * MIN_SHARE, run.coarse ? MIN_COARSE_STAKE_MS : MIN_STAKE_MS);
  const evidence: Evidence = { ...measures, configuration, enoughMs };
  const repeated = findRepeatedReads(evidence);
  const slow = [
    ...findSlowWork(evidence),
    ...findQueueing(evidence, slots),
    ...repeated,
    ...findRefresh(evidence, slots, repeated),
    ...[
      findDependsOn,
      findDeferredReads,
      findEvaluation,
      findOwnWork,
      findFailingCalls,
      findLooseCalls,
      findProviderInit,
      findStateTraffic,
      findBackendCalls,
      findOtherStates,
      findGraphBuilding,
      findInstalling,
      findWaits,
      findUnexplained,
    ].flatMap((find) => find(evidence)),
  ].filter(({ kind, stakeMs }) => stakeMs >= enoughMs && (!run.overlaps || SURE_DESPITE_OVERLAP.has(kind)));
  const trouble = findTrouble(evidence);
  const spokenFor = new Set([...trouble, ...slow].flatMap((each) => each.members ?? []));
  const isNews = ({ kind, span }: Candidate) => {
    if (kind === "slow_resource" && span && spokenFor.has(span)) return false;
    return kind === "retries" || !trouble.some((each) => each.kind === "unfinished" && span && each.span === span);
  };
  const news = slow.filter(isNews);
  const spread = trouble.length === 0 && !run.overlaps ? findSpreadWork(evidence, news) : [];
  return [...trouble, ...rank([...news, ...spread])].map(({ members, causes, span, source, ...finding }) => ({
    ...finding,
    span: span && placeOf(run, span),
    source: source ?? (span && sourceOf(configuration, span)),
  }));
}
