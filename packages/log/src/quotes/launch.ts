// A provider that cannot start says why on its standard error, with no level, before it has been given
// any configuration.
import type { EventBody } from "../events/events.ts";
import type { Quote } from "../events/quote-events.ts";
import type { LineContext } from "../runs/log-stream.ts";
import type { RunLog } from "../runs/run-log.ts";
import { isReadable, sentenceOf } from "./sentence.ts";
import { quotesOf } from "./state.ts";

/** A loader or a shell puts the program's path first, and GNU's quotes a symbol's version in a way of its own. */
const complaintOf = (text: string): string =>
  sentenceOf(
    text
      .replace(/^(?:\S{0,512}\/\S{1,512}: (?:(?:line )?\d{1,5}: )?){1,3}/, "")
      .replace(/ \(required by .*/, "")
      .replace(/^version `([A-Z]{1,12}_[\d.]{1,12})'/, "version $1"),
  );

export function hearLaunching(provider: string, text: string, { run, scrub, line }: LineContext): void {
  if (run?.quotes?.launching !== provider || run.quotes.complaint || scrub.strict) return;
  const message = scrub.quote(text, complaintOf);
  if (!isReadable(message)) return;
  const timing = { saidUs: run.latestUs, saidLine: line, durationMs: 0, times: 1 };
  run.quotes.complaint = { speaker: "provider", provider, message, place: "alone", ...timing };
}

/** Gives its complaint when a provider fails without having been put to work. */
export function followLaunch(event: EventBody, run: RunLog): Quote | undefined {
  const { kind } = event;
  if (kind !== "launch" && kind !== "launched" && kind !== "provider_exit" && kind !== "walk") return undefined;
  const quotes = quotesOf(run);
  const { complaint } = quotes;
  // Before the first walk it is asked only for its schema, so it has no value to print and runs no helper.
  const goesOn = kind === "launched" && (run.lastWalk ?? "init") === "init";
  // Beside another process, a line with no level could be a row of that one's dump.
  if (!goesOn) quotes.launching = event.kind === "launch" && run.liveProcesses === 1 ? event.provider : undefined;
  quotes.complaint = undefined;
  return event.kind === "provider_exit" && event.error ? complaint : undefined;
}
