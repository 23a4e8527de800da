import { approval } from "./approval.ts";
import { backendCalls } from "./backend-calls.ts";
import { chain } from "./chain.ts";
import { childProcess } from "./child-process.ts";
import { connecting } from "./connecting.ts";
import { crash } from "./crash.ts";
import { cycle } from "./cycle.ts";
import { deferredRead } from "./deferred-read.ts";
import { dependsOn } from "./depends-on.ts";
import { evaluation } from "./evaluation.ts";
import { forcedReplacement } from "./forced-replacement.ts";
import { graphBuild } from "./graph-build.ts";
import { inferredQueue } from "./inferred-queue.ts";
import { install } from "./install.ts";
import { interrupted } from "./interrupted.ts";
import { commandFailure } from "./job/command-failure.ts";
import { outsideRuns } from "./job/outside-runs.ts";
import { queuedUnits } from "./job/queued-units.ts";
import { shortPauses } from "./job/short-pauses.ts";
import { unitChain } from "./job/unit-chain.ts";
import { launchFailure } from "./launch-failure.ts";
import { limitedConcurrency } from "./limited-concurrency.ts";
import { logStops } from "./log-stops.ts";
import { longWalk } from "./long-walk.ts";
import { memory } from "./memory.ts";
import { otherStates } from "./other-states.ts";
import { ownWork } from "./own-work.ts";
import { planRender } from "./plan-render.ts";
import { processor } from "./processor.ts";
import { providerCalls } from "./provider-calls.ts";
import { providerChecksums } from "./provider-checksums.ts";
import { providerInit } from "./provider-init.ts";
import { queueing } from "./queueing.ts";
import { refresh } from "./refresh.ts";
import { remoteRun } from "./remote-run.ts";
import { repeatedRead } from "./repeated-read.ts";
import { resourceFailure } from "./resource-failure.ts";
import { retries } from "./retries.ts";
import type { Rule } from "./rule.ts";
import { runFailure } from "./run-failure.ts";
import { sharedStall } from "./shared-stall.ts";
import { slowResource } from "./slow-resource.ts";
import { stateLock } from "./state-lock.ts";
import { stateTraffic } from "./state-traffic.ts";
import { stateUnlock } from "./state-unlock.ts";
import { stepFailure } from "./step-failure.ts";
import { unexplained } from "./unexplained.ts";
import { unfinished } from "./unfinished.ts";
import { unsavedState } from "./unsaved-state.ts";
import { variablePrompt } from "./variable-prompt.ts";

/** Why a run did not succeed, in the order in which that is told. */
export const FAILURE_RULES = [
  unsavedState,
  interrupted,
  memory,
  crash,
  resourceFailure,
  cycle,
  stepFailure,
  launchFailure,
  unfinished,
  logStops,
  runFailure,
];

/** Where a run's time went. Findings of equal stake stay in this order. */
export const COST_RULES = [
  connecting,
  childProcess,
  processor,
  limitedConcurrency,
  sharedStall,
  slowResource,
  chain,
  inferredQueue,
  queueing,
  repeatedRead,
  refresh,
  dependsOn,
  deferredRead,
  forcedReplacement,
  evaluation,
  ownWork,
  retries,
  providerCalls,
  providerInit,
  providerChecksums,
  stateTraffic,
  backendCalls,
  otherStates,
  graphBuild,
  install,
  variablePrompt,
  approval,
  stateLock,
  stateUnlock,
  planRender,
  remoteRun,
  unexplained,
];

/** Those that judge each walk by itself. The others add a run's walks up on their own. */
export const EACH_WALK_RULES = [limitedConcurrency, sharedStall, slowResource, chain, repeatedRead, refresh];

/** For a run that the others leave mostly unaccounted for. */
export const LAST_RULES = [longWalk];

/** What no run's own report can show. */
export const JOB_RULES = { outsideRuns, shortPauses, queuedUnits, unitChain, commandFailure };

const RUN_RULES = [...FAILURE_RULES, ...COST_RULES, ...LAST_RULES];

export const ruleOf = (id: string): Rule | undefined => RUN_RULES.find((rule) => rule.id === id);

type AnyRule = (typeof RUN_RULES)[number] | (typeof JOB_RULES)[keyof typeof JOB_RULES];

export type RuleId = AnyRule["id"];
export type FactsOf<Id extends RuleId> = ReturnType<Extract<AnyRule, { id: Id }>["find"]>[number]["facts"];
