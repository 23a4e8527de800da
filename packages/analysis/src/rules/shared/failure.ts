// What the rules for a run that did not succeed share.
import type { SpanEvent } from "@tfwalk/model";
import type { Measures } from "../../measure/measures.ts";
import { describeOpen } from "../../measure/open-work.ts";
import { providerOf, typeOf } from "../../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../../run/intervals.ts";
import { isRunning, type RunTree, stepsOf } from "../../run/run-tree.ts";
import {
  descendants,
  isProvisioning,
  isResource,
  isUnfinished,
  isWorker,
  nameOf,
  numberOf,
  outcomeOf,
  ownerOf,
  stepOf,
  type TreeSpan,
  textOf,
} from "../../run/span-tree.ts";
import { advise, type Candidate, type Match } from "../rule.ts";
import { activityIn } from "./activity.ts";
import { namesOf, timed } from "./names.ts";
import { answersOf, busiestOf, lockAttemptsOf, repetitionOf, workOf } from "./work.ts";

export const STOP_SLACK_US = 3_000_000;
/** A provider's death and the errors that it causes are logged by two processes, in either order. */
const CRASH_SLACK_US = 1_500_000;

export function victimsOf(panic: SpanEvent, candidates: TreeSpan[]): TreeSpan[] {
  const provider = textOf(panic, "terraform.provider");
  const wasHit = (span: TreeSpan) =>
    isWorker(span) &&
    span.endUs >= panic.timeUs - CRASH_SLACK_US &&
    (!provider || (textOf(span, "terraform.provider") ?? provider) === provider);
  // From 0.14 to 1.0 an error is its block's.
  return candidates.filter((span) => wasHit(span) || (outcomeOf(span) === "error" && span.children.some(wasHit)));
}

/** A block's own vertex repeats the errors of its instances. */
function findFailed(run: RunTree): TreeSpan[] {
  // Where the log says which `run` block of a test failed, an error in another may be one that it expects.
  const blocks = stepsOf(run, "test_run");
  // So it is before a block that was cut off, which would have been skipped.
  const isBlamed = (block: TreeSpan) =>
    block.error !== undefined || (isUnfinished(block) && block.name.startsWith("run "));
  const passed = blocks.some(isBlamed) ? blocks.filter((block) => !isBlamed(block)) : [];
  const expected = new Set(passed.flatMap(descendants));
  const failed = run.ofType("vertex").filter((span) => outcomeOf(span) === "error" && !expected.has(span));
  const instances = new Set(failed.filter((span) => !nameOf(span).forBlock).map((span) => nameOf(span).block));
  return failed.filter(
    (span) =>
      !(nameOf(span).forBlock && instances.has(nameOf(span).block)) &&
      !span.children.some((child) => child.type === "vertex" && outcomeOf(child) === "error"),
  );
}

/** Gives each span that failed or was left open to the one thing that explains it. */
export function triage({ run, open }: Measures) {
  const result = textOf(run.span, "terraform.result");
  // A test can expect a failure.
  const mayHaveFailed = run.overlaps || (result !== "success" && result !== "unknown");
  const failed = mayHaveFailed ? findFailed(run).filter((span) => !run.overlaps || isResource(span)) : [];
  const panic = run.span.events.find((event) => event.name === "exception");
  const victims = new Set(panic ? victimsOf(panic, [...failed, ...open]) : []);
  const interrupted = result === "cancellation";
  const wasStopped = (span: TreeSpan) =>
    interrupted && (span.endUs >= run.span.endUs - STOP_SLACK_US || /halted|cancel|interrupt/i.test(span.error ?? ""));
  return {
    panic,
    victims: [...victims],
    stopped: interrupted ? [...open, ...failed.filter(wasStopped)] : undefined,
    failed: failed.filter((span) => !victims.has(span) && !wasStopped(span)),
    stuck: interrupted ? [] : open.filter((span) => !victims.has(span) && (!panic || isWorker(span))),
  };
}

/** All of the run's time is at stake, since it has to be run again. */
export function failureMatch<Facts>({ durationMs, estimated }: Measures, span: TreeSpan | undefined, facts: Facts) {
  return { facts, stakeMs: durationMs, estimated, span, members: span && [span] } satisfies Match<Facts>;
}

export const adviseIfPrompt = (span: TreeSpan | undefined) =>
  span && stepOf(span) === "variable_prompt" ? advise("pass_variable", toMs(lengthOf(span))) : undefined;

/** The signal that ended Terraform itself, which only a wrapper knows. */
export function killOf({ span }: RunTree) {
  const signal = /^killed by (SIG\w+)$/.exec(span.error ?? "")?.[1];
  const notForMemory = signal === "SIGKILL" && numberOf(span, "terraform.usage.memory_kills") === 0;
  return signal ? { signal, notForMemory } : undefined;
}

/** Its last call, and what waited behind it. */
export function stopOf(run: RunTree, span: TreeSpan) {
  const { lastCall, blocked, blockedCount } = describeOpen(run, span);
  return {
    running: isRunning(run),
    lastCall: lastCall?.open || !span.children.some(isProvisioning) ? lastCall : undefined,
    blocked: namesOf(blocked, blockedCount),
  };
}

/** The API calls of a resource's provider and type, made while it was open, that the log ties to no resource. */
function sharedCallsOf(run: RunTree, span: TreeSpan): TreeSpan[] {
  const isLoose = span.type === "http" && span.parent?.type === "walk";
  if (!isResource(span) && !isLoose) return [];
  return run
    .ofType("http")
    .filter(
      (call) =>
        !ownerOf(call) &&
        (isLoose ? call.name === span.name : call.endUs >= span.startUs) &&
        textOf(call, "terraform.provider") === providerOf(span) &&
        (typeOf(call) ?? typeOf(span)) === typeOf(span),
    );
}

/** Those of a span's shared calls that were still waiting for an answer. */
function unansweredOf(calls: TreeSpan[]) {
  const open = busiestOf(calls.filter(isUnfinished));
  return open[0] && { operation: open[0].name, calls: open.length, line: open[0].line };
}

/** Why the span that a run stopped in had not ended. */
export function openOf({ run, losses }: Measures, span: TreeSpan) {
  const doing = { activity: activityIn(run, span), ms: toMs(lengthOf(span)), stop: stopOf(run, span) };
  const [inside, shared] = [new Set(descendants(span)), sharedCallsOf(run, span)];
  const ifMuch = (calls: Set<TreeSpan>) => {
    const lost = losses.filter(({ call }) => calls.has(call));
    return lost.length > 0 && coveredUs(lost) >= lengthOf(span) / 3 ? answersOf(lost) : undefined;
  };
  const answers = ifMuch(inside);
  const sharedAnswers = answers ? undefined : ifMuch(new Set(shared));
  const unanswered = doing.stop.lastCall?.open || span.type === "http" ? undefined : unansweredOf(shared);
  const work = answers ? undefined : workOf(span);
  const repeated = answers || sharedAnswers || work ? undefined : repetitionOf(busiestOf(shared));
  return {
    ...doing,
    lockAttempts: stepOf(span) === "state_lock" ? lockAttemptsOf(span) : undefined,
    answers,
    work,
    shared: (sharedAnswers || repeated || unanswered) && {
      provider: providerOf(span),
      answers: sharedAnswers,
      work: repeated,
      unanswered,
    },
  };
}

export const failedStepsOf = (run: RunTree): TreeSpan[] =>
  textOf(run.span, "terraform.result") === "failure" ? run.steps.filter((span) => span.error !== undefined) : [];

/** Who had the lock that the run was refused. */
export function holderOf({ span }: RunTree) {
  const name = textOf(span, "terraform.lock.holder");
  return name === undefined ? undefined : { name, inferred: span.attributes["terraform.lock.holder_inferred"] };
}

export function failedStep(measures: Measures, span: TreeSpan | undefined) {
  if (!span) return [];
  const { run } = measures;
  const stop = stepOf(span) === "test_run" ? undefined : stopOf(run, span);
  const error = span.error === "failed" ? undefined : span.error;
  const facts = { activity: activityIn(run, span), ms: toMs(lengthOf(span)), error, stop, holder: holderOf(run) };
  return [failureMatch(measures, span, facts)];
}

/** For a run with this result, of which no other rule can say why. */
export function noCause(measures: Measures, earlier: Candidate[], result: "failure" | "incomplete") {
  const { span } = measures.run;
  if (earlier.length > 0 || textOf(span, "terraform.result") !== result) return [];
  const last = span.children.findLast((child) => result === "incomplete" || stepOf(child) !== "state_unlock");
  const error = span.error === "failure" ? undefined : span.error;
  const facts = {
    last: last && timed(last),
    exitCode: numberOf(span, "process.exit.code"),
    error,
    kill: killOf(measures.run),
  };
  return [failureMatch(measures, last, facts)];
}
