// Why a run did not succeed. All of its time is at stake, since it has to be run again.
import { groups, sort } from "d3-array";
import { code, duration, type Phrase, phrase, some } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { isRunning, isWhole, type RunTree, stepsOf } from "../run/run-tree.ts";
import {
  addressOf,
  descendants,
  isInferred,
  isResource,
  isWorker,
  nameOf,
  numberOf,
  outcomeOf,
  stepOf,
  type TreeSpan,
  textOf,
} from "../run/span-tree.ts";
import { describeActivity } from "./activity.ts";
import type { Candidate, Trouble } from "./candidate.ts";
import { crash, victimsOf } from "./crash.ts";
import { describeAnswers } from "./failing-calls.ts";
import { adviseOnPrompt, explainLock } from "./waits.ts";
import { explainStop, explainWork, timeOf } from "./wording.ts";

const ERRORS_SHOWN = 3;
const STOP_SLACK_US = 3_000_000;

/** A block's own vertex repeats the errors of its instances. */
function findFailed(run: RunTree): TreeSpan[] {
  // Where the log says which `run` block of a test failed, an error in another may be one that it expects.
  const blocks = stepsOf(run, "test_run");
  const passed = blocks.some(({ error }) => error !== undefined)
    ? blocks.filter(({ error }) => error === undefined)
    : [];
  const expected = new Set(passed.flatMap(descendants));
  const failed = run.spans.filter(
    (span) => span.type === "vertex" && outcomeOf(span) === "error" && !expected.has(span),
  );
  const instances = new Set(failed.filter((span) => !nameOf(span).forBlock).map((span) => nameOf(span).block));
  return failed.filter(
    (span) =>
      !(nameOf(span).forBlock && instances.has(nameOf(span).block)) &&
      !span.children.some((child) => child.type === "vertex" && outcomeOf(child) === "error"),
  );
}

export function findTrouble(measures: Measures): Candidate[] {
  const { run, durationMs, open } = measures;
  const result = textOf(run.span, "terraform.result");
  // A test can expect a failure.
  const mayHaveFailed = run.overlaps || (result !== "success" && result !== "unknown");
  const failed = mayHaveFailed ? findFailed(run).filter((span) => !run.overlaps || isResource(span)) : [];
  const troubles: Trouble[] = [];
  const panic = run.span.events.find((event) => event.name === "exception");
  const victims = new Set(panic ? victimsOf(panic, [...failed, ...open]) : []);
  const unexplained = (spans: TreeSpan[]) => spans.filter((span) => !victims.has(span));

  const interrupted = result === "cancellation";
  const wasStopped = (span: TreeSpan) =>
    interrupted && (span.endUs >= run.span.endUs - STOP_SLACK_US || /halted|cancel|interrupt/i.test(span.error ?? ""));
  // A provider that panics as it is told to stop is the lesser news.
  if (interrupted) troubles.push(interruption(measures, [...open, ...failed.filter(wasStopped)]));
  if (panic) troubles.push(crash(measures, panic, [...victims]));
  const errors = groups(
    unexplained(failed).filter((span) => !wasStopped(span)),
    (span) => span.error?.replaceAll(addressOf(span), ""),
  );
  troubles.push(...errors.slice(0, ERRORS_SHOWN).map(([, spans]) => failure(measures, spans)));
  // Unsaved state matters more than any error that came before it. Other steps fail with the vertices in them.
  const steps =
    result === "failure" ? run.spans.filter((span) => span.type === "step" && span.error !== undefined) : [];
  const unsaved = steps.findLast((span) => stepOf(span) === "state_save");
  const [step] = steps;
  if (unsaved) troubles.unshift(failedStep(measures, unsaved));
  else if (step && troubles.length === 0) troubles.push(failedStep(measures, step));
  const stuck = unexplained(open).filter((span) => !panic || isWorker(span));
  if (!interrupted && stuck.length > 0) troubles.push((isRunning(run) ? underWay : unfinished)(measures, stuck));
  if (troubles.length === 0 && (result === "failure" || result === "incomplete")) troubles.push(noCause(measures));

  return troubles.map((trouble) => ({
    ...trouble,
    stakeMs: durationMs,
    estimated: measures.estimated,
    members: trouble.span && [trouble.span],
  }));
}

function failure({ run, estimated, losses }: Measures, spans: TreeSpan[]): Trouble {
  const span = spans[0] as TreeSpan;
  const who = some(spans.map(addressOf), spans.length, 1);
  const tookMs = toMs(lengthOf(span));
  const after = tookMs >= 1000 ? ` after ${timeOf(tookMs, estimated)}` : "";
  const title = phrase`${who} failed${after}${span.error ? phrase`: ${code(span.error)}` : ""}`;
  const lost = losses.filter(({ owner }) => owner === span);
  const details = [...(lost.length > 1 ? [describeAnswers(lost)] : []), ...explainStop(run, span)];
  return { kind: "failure", title, details, span };
}

function failedStep({ run, estimated }: Measures, span: TreeSpan): Trouble {
  const time = timeOf(toMs(lengthOf(span)), estimated);
  const title = phrase`The run failed after ${time} ${describeActivity(run, span)}${span.error ? phrase`: ${code(span.error)}` : ""}`;
  const recovery = phrase`The backend may lack this run's changes. Terraform's own output says how to push ${code("errored.tfstate")}; do that before any other apply.`;
  const details = stepOf(span) === "test_run" ? [] : explainStop(run, span);
  if (stepOf(span) === "state_save") details.push(recovery);
  return { kind: "failure", title, details, span };
}

/** Why the span that a run stopped in had not ended. */
function explainOpen({ run, losses }: Measures, span: TreeSpan): Phrase[] {
  if (stepOf(span) === "state_lock") return [explainLock(span)];
  const lost = losses.filter(({ owner, call }) => owner === span || call.parent === span);
  const isFailing = lost.length > 0 && coveredUs(lost) >= lengthOf(span) / 3;
  return [...(isFailing ? [describeAnswers(lost)] : explainWork(span)), ...explainStop(run, span)];
}

const adviceFor = (span: TreeSpan): Trouble["advice"] =>
  stepOf(span) === "variable_prompt" ? adviseOnPrompt(span, toMs(lengthOf(span))) : undefined;

/** A step that logs nothing while it waits ends the log, and so seems to have taken no time. */
const SILENT_US = 1e6;

function unfinished(measures: Measures, [first, ...others]: TreeSpan[]): Trouble {
  const { run } = measures;
  const span = first as TreeSpan;
  const isSilent = lengthOf(span) < SILENT_US;
  const details = isSilent
    ? [
        phrase`It began at line ${String(span.line)}, in the last second of the log, which cannot tell how long it went on.`,
        ...explainStop(run, span),
      ]
    : explainOpen(measures, span);
  if (others.length > 0) details.push(phrase`Also open: ${some(others.map(addressOf))}.`);
  const atLeast = isInferred(span) && span.startUs - run.span.startUs < SILENT_US && !isWhole(run) ? "at least " : "";
  const after = isSilent ? "" : ` after ${atLeast}${timeOf(toMs(lengthOf(span)), measures.estimated && !atLeast)},`;
  const title = phrase`The run was still ${describeActivity(run, span)}${after} when the log ended`;
  return { kind: "unfinished", title, details, span, advice: adviceFor(span) };
}

/** As in the stall alert, what blocks most comes first. A save does before all else, since the rest wait for it. */
function underWay(measures: Measures, open: TreeSpan[]): Trouble {
  const [first, ...others] = sort(
    open,
    (span) => stepOf(span) !== "state_save",
    (span) => -(numberOf(span, "terraform.blocked.count") ?? 0),
  );
  const span = first as TreeSpan;
  const isLock = stepOf(span) === "state_lock";
  const details = isLock
    ? [phrase`${code("tfwalk top")} names the run that holds it, if that one is traced.`]
    : explainOpen(measures, span);
  if (others.length > 0) details.push(phrase`Also at work or queued: ${some(others.map(addressOf))}.`);
  const time = timeOf(toMs(lengthOf(span)), measures.estimated);
  const title = phrase`The run is ${describeActivity(measures.run, span)}, for ${time} so far`;
  return { kind: "unfinished", title, details, span, advice: adviceFor(span) };
}

function interruption(measures: Measures, stopped: TreeSpan[]): Trouble {
  const { run, durationMs } = measures;
  // Old versions end an interrupted resource without an error, so whatever worked until the end counts too.
  const walk = run.walks.at(-1);
  const untilEnd = walk?.resources.filter((each) => each.endUs >= run.span.endUs - STOP_SLACK_US) ?? [];
  const cutShort = stopped.length > 0 && !run.coarse ? stopped : new Set([...stopped, ...untilEnd]);
  const [span, ...others] = sort(cutShort, (each) => -lengthOf(each));
  const title = phrase`The run was interrupted after ${duration(durationMs)}`;
  if (!span) return { kind: "interrupted", title, details: [] };
  const time = timeOf(toMs(lengthOf(span)), measures.estimated);
  const details = explainOpen(measures, span);
  if (others.length > 0) details.push(phrase`Also cut short: ${some(others.map(addressOf))}.`);
  return {
    kind: "interrupted",
    title: phrase`${title}, ${time} of it ${describeActivity(run, span)}`,
    advice: adviceFor(span),
    details,
    span,
  };
}

function noCause({ run }: Measures): Trouble {
  const last = run.span.children.at(-1);
  const details = last
    ? [phrase`The last thing that it began was ${code(last.name)} (line ${String(last.line)}).`]
    : [];
  if (textOf(run.span, "terraform.result") === "incomplete") {
    return {
      kind: "unfinished",
      title: phrase`The log stops mid-run, with no resource being worked on`,
      details,
      span: last,
    };
  }
  const exitCode = numberOf(run.span, "process.exit.code");
  const reason = run.span.error && run.span.error !== "failure" ? phrase`: ${code(run.span.error)}` : "";
  const title = phrase`The run failed outside any resource${exitCode ? ` with exit code ${exitCode}` : ""}${reason}`;
  return {
    kind: "failure",
    title,
    details: [...details, phrase`Terraform's own output has the full error.`],
    span: last,
  };
}
