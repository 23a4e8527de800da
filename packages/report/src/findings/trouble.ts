// Why a run did not succeed. All of its time is at stake, since it has to be run again.
import type { SpanEvent } from "@tfwalk/model";
import { groups, sort } from "d3-array";
import { code, duration, joined, type Phrase, phrase, some } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import type { Finding } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { placeOf } from "../run/run-tree.ts";
import {
  addressOf,
  isResource,
  isUnfinished,
  isWorker,
  numberOf,
  outcomeOf,
  stepOf,
  type TreeSpan,
  textOf,
} from "../run/span-tree.ts";
import { explainStop, explainWork, timeOf, verbOf } from "./wording.ts";

const ERRORS_SHOWN = 3;
/** A provider's death and the errors that it causes are logged by two processes, in either order. */
const CRASH_SLACK_US = 1_500_000;

const STOP_SLACK_US = 3_000_000;

type Trouble = Pick<Finding, "kind" | "title" | "details"> & { span?: TreeSpan };

export function findTrouble(measures: Measures): Finding[] {
  const { run, durationMs, open } = measures;
  const result = textOf(run.span, "terraform.result");
  // An expansion repeats the errors of its instances.
  const failed = run.spans.filter(
    (span) =>
      span.type === "vertex" &&
      outcomeOf(span) === "error" &&
      !span.children.some((child) => child.type === "vertex" && outcomeOf(child) === "error"),
  );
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
  const stuck = unexplained(open).filter((span) => !panic || isWorker(span));
  if (!interrupted && stuck.length > 0) troubles.push(unfinished(measures, stuck));
  if (troubles.length === 0 && (result === "failure" || result === "incomplete")) troubles.push(noCause(measures));

  return troubles.map(({ span, ...trouble }) => ({
    ...trouble,
    stakeMs: durationMs,
    estimated: measures.estimated,
    span: span && placeOf(run, span),
  }));
}

function victimsOf(panic: SpanEvent, candidates: TreeSpan[]): TreeSpan[] {
  const provider = textOf(panic, "terraform.provider");
  return candidates.filter(
    (span) =>
      isWorker(span) &&
      span.endUs >= panic.timeUs - CRASH_SLACK_US &&
      (!provider || (textOf(span, "terraform.provider") ?? provider) === provider),
  );
}

/** The innermost functions of a Go stack that are not Go's own, each with its file and line. */
export function topFrames(stack: string): string[] {
  const rows = stack.split("\n").map((row) => row.trim());
  const frames = rows.flatMap((row, index) => {
    const place = /([^/\\\s]+\.go:\d+)/.exec(rows[index + 1] ?? "")?.[1];
    const call = row.endsWith(")") && !row.endsWith("*)") ? row.slice(0, row.lastIndexOf("(")) : row;
    const name = call.slice(call.lastIndexOf("/") + 1);
    return place && !/^(panic$|runtime\.|debug\.Stack|created by )/.test(name) ? [`${name} (${place})`] : [];
  });
  return frames.slice(0, 2);
}

function crash({ run }: Measures, panic: SpanEvent, victims: TreeSpan[]): Trouble {
  const provider = textOf(panic, "terraform.provider");
  const type = textOf(panic, "exception.type");
  const who = provider
    ? phrase`The ${code(provider)} provider`
    : type === "core panic"
      ? phrase`Terraform`
      : phrase`A provider`;
  const [span] = victims;
  const during =
    span && victims.length === 1 ? phrase` while ${verbOf(run, span).being} ${code(addressOf(span))}` : phrase``;
  const message = textOf(panic, "exception.message");
  const frames = topFrames(textOf(panic, "exception.stacktrace") ?? "");
  const details: Phrase[] = frames.length > 0 ? [phrase`In ${joined(frames.map(code), ", called from ")}.`] : [];
  if (victims.length > 1) details.push(phrase`Open at the time: ${some(victims.map(addressOf))}.`);
  else if (span) details.push(...explainStop(run, span));
  const verb = type === "provider exit" ? "died" : "panicked";
  const title = phrase`${who} ${verb}${during}${message ? phrase`: ${code(message)}` : ""}`;
  return { kind: "crash", title, details, span: span ?? run.span };
}

function failure({ run, estimated }: Measures, spans: TreeSpan[]): Trouble {
  const span = spans[0] as TreeSpan;
  const who = some(spans.map(addressOf), spans.length, 1);
  const tookMs = toMs(lengthOf(span));
  const after = tookMs >= 1000 ? ` after ${timeOf(tookMs, estimated)}` : "";
  const title = phrase`${who} failed${after}${span.error ? phrase`: ${code(span.error)}` : ""}`;
  return { kind: "failure", title, details: explainStop(run, span), span };
}

function describeActivity({ run }: Measures, span: TreeSpan): Phrase {
  if (stepOf(span) === "state_lock") return phrase`waiting for the state lock`;
  if (stepOf(span) === "approval") return phrase`waiting for approval`;
  if (isResource(span)) return phrase`${verbOf(run, span).being} ${code(addressOf(span))}`;
  const init = span.type === "provider_init" ? span : span.children.find((child) => child.type === "provider_init");
  const phase = init?.children.findLast(isUnfinished);
  return phrase`in ${code((init ?? span).name)}${phase ? phrase` (${code(phase.name)})` : ""}`;
}

function unfinished(measures: Measures, [first, ...others]: TreeSpan[]): Trouble {
  const span = first as TreeSpan;
  const time = timeOf(toMs(lengthOf(span)), measures.estimated);
  const details = [...explainWork(span), ...explainStop(measures.run, span)];
  if (others.length > 0) details.push(phrase`Also open: ${some(others.map(addressOf))}.`);
  const title = phrase`The run was still ${describeActivity(measures, span)} after ${time}, when the log ended`;
  return { kind: "unfinished", title, details, span };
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
  const details = [...explainWork(span), ...explainStop(run, span)];
  if (others.length > 0) details.push(phrase`Also cut short: ${some(others.map(addressOf))}.`);
  return {
    kind: "interrupted",
    title: phrase`${title}, ${time} of it ${describeActivity(measures, span)}`,
    details,
    span,
  };
}

function noCause({ run }: Measures): Trouble {
  const last = run.span.children.at(-1);
  const details = last ? [phrase`The last thing that it began was ${code(last.name)} (line ${last.line}).`] : [];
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
