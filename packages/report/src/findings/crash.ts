import type { SpanEvent } from "@tfwalk/model";
import { code, joined, type Phrase, phrase, some } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import { addressOf, isWorker, type TreeSpan, textOf } from "../run/span-tree.ts";
import type { Trouble } from "./candidate.ts";
import { explainStop, verbOf } from "./wording.ts";

/** A provider's death and the errors that it causes are logged by two processes, in either order. */
const CRASH_SLACK_US = 1_500_000;

export function victimsOf(panic: SpanEvent, candidates: TreeSpan[]): TreeSpan[] {
  const provider = textOf(panic, "terraform.provider");
  return candidates.filter(
    (span) =>
      isWorker(span) &&
      span.endUs >= panic.timeUs - CRASH_SLACK_US &&
      (!provider || (textOf(span, "terraform.provider") ?? provider) === provider),
  );
}

/** The innermost functions of a Go stack that are not Go's own, each with its file and line. */
function topFrames(stack: string): string[] {
  const rows = stack.split("\n").map((row) => row.trim());
  const frames = rows.flatMap((row, index) => {
    const place = /([^/\\\s]+\.go:\d+)/.exec(rows[index + 1] ?? "")?.[1];
    const call = row.endsWith(")") && !row.endsWith("*)") ? row.slice(0, row.lastIndexOf("(")) : row;
    const name = call.slice(call.lastIndexOf("/") + 1);
    return place && !/^(panic$|runtime\.|debug\.Stack|created by )/.test(name) ? [`${name} (${place})`] : [];
  });
  return frames.slice(0, 2);
}

export function crash({ run }: Measures, panic: SpanEvent, victims: TreeSpan[]): Trouble {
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
