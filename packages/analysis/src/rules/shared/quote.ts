// What a provider or a provisioner said while some work was slow or stuck. It is evidence, and no proof.

import type { SpanEvent } from "@tfwalk/model";
import { greatest, max, min } from "d3-array";
import { providerOf, typeOf } from "../../measure/totals.ts";
import type { Quote } from "../../report-types.ts";
import { type Interval, lengthOf, toMs } from "../../run/intervals.ts";
import type { RunTree } from "../../run/run-tree.ts";
import { isInferred, isProvisioning, isResource, numberOf, type TreeSpan, textOf } from "../../run/span-tree.ts";

/** Of the work's time, what a silence or a repeat must cover. */
const MIN_SHARE = 1 / 3;
const MIN_COVERED_US = 1_500_000;
/** A provider's line is relayed, and can be stamped after the end of the work that it is about. */
const LATE_US = 100_000;
/** A change with no end line may seem to have taken no time, and yet have said something this soon after its start. */
const FIRST_WORDS_US = 1e6;

const quotesOf = (run: RunTree): SpanEvent[] => run.span.events.filter(({ name }) => name === "quote");
const placeOf = (event: SpanEvent) => textOf(event, "terraform.quote.place");
const isSevere = (event: SpanEvent): boolean => event.attributes["terraform.quote.severe"] === true;
const timesOf = (event: SpanEvent): number => numberOf(event, "terraform.quote.count") ?? 1;

function intervalOf(event: SpanEvent): Interval {
  const us = (numberOf(event, "terraform.quote.duration_ms") ?? 0) * 1000;
  const startUs = placeOf(event) === "after_silence" ? event.timeUs - us : event.timeUs;
  return { startUs, endUs: startUs + us };
}

const factsOf = (event: SpanEvent, us: number, ambiguous: boolean): Quote => ({
  text: textOf(event, "terraform.quote.text") ?? "",
  line: numberOf(event, "terraform.log.line") ?? 0,
  speaker: textOf(event, "terraform.quote.speaker") ?? "provider",
  provider: textOf(event, "terraform.provider"),
  place: placeOf(event) ?? "alone",
  ms: toMs(us),
  times: timesOf(event),
  ambiguous,
});

function mayBeAbout(run: RunTree, event: SpanEvent, span: TreeSpan): boolean {
  if (span.type === "walk") return placeOf(event) !== "alone";
  if (textOf(event, "terraform.quote.speaker") === "provisioner")
    return run.traced ? span.children.some(isProvisioning) : isResource(span);
  const type = textOf(event, "terraform.resource.type");
  return (
    textOf(event, "terraform.provider") === providerOf(span) && (!type || (isResource(span) && typeOf(span) === type))
  );
}

/** How long the silence or the repeating lasted within this work, if the line was said during it. */
function coveredUsOf(run: RunTree, event: SpanEvent, work: TreeSpan[]): number {
  const spans = work.filter((span) => mayBeAbout(run, event, span));
  // A provider has nothing to say while a provisioner runs.
  const endOf = (span: TreeSpan) =>
    (textOf(event, "terraform.provider") && span.children.find(isProvisioning)?.startUs) || span.endUs;
  const [startUs, endUs] = [min(spans, (span) => span.startUs), max(spans, endOf)];
  if (startUs === undefined || endUs === undefined) return 0;
  const said = intervalOf(event);
  const us = Math.min(said.endUs, endUs) - Math.max(said.startUs, startUs);
  const wasSaid =
    placeOf(event) === "repeated"
      ? us >= (2 * lengthOf(said)) / timesOf(event)
      : event.timeUs >= startUs && event.timeUs <= endUs + LATE_US;
  return wasSaid ? us : 0;
}

/** A warning or an error comes first, and then what covers most of the work. */
export function quoteAbout(run: RunTree, work: TreeSpan[]): Quote | undefined {
  const wholeUs = (max(work, (span) => span.endUs) ?? 0) - (min(work, (span) => span.startUs) ?? 0);
  const fitting = quotesOf(run)
    .map((event) => ({ event, us: coveredUsOf(run, event, work) }))
    .filter(({ us }) => us >= Math.max(MIN_COVERED_US, wholeUs * MIN_SHARE));
  const best = greatest(fitting, ({ event, us }) => us + (isSevere(event) ? wholeUs : 0));
  if (!best) return undefined;
  const { event, us } = best;
  const own = new Set(work);
  const when = placeOf(event) === "repeated" ? intervalOf(event) : { startUs: event.timeUs, endUs: event.timeUs };
  const latestEndUs = (span: TreeSpan) => Math.max(span.endUs, isInferred(span) ? span.startUs + FIRST_WORDS_US : 0);
  const couldHaveSaid = (span: TreeSpan) =>
    !own.has(span) && span.startUs <= when.endUs && latestEndUs(span) >= when.startUs && mayBeAbout(run, event, span);
  const isOfWalk = work.some(({ type }) => type === "walk");
  const others = isOfWalk ? [] : run.walks.flatMap(({ resources }) => resources.filter(couldHaveSaid));
  // The last words of work that then ended are followed by silence too.
  const mayBeParting =
    placeOf(event) === "before_silence" && others.some((span) => span.endUs < event.timeUs + us * MIN_SHARE);
  return mayBeParting && !isSevere(event) ? undefined : factsOf(event, us, others.length > 0);
}

/** What a provider printed as it failed to start. */
export function complaintOf(run: RunTree, provider: string | undefined): Quote | undefined {
  const event = quotesOf(run).find(
    (each) => placeOf(each) === "alone" && provider !== undefined && textOf(each, "terraform.provider") === provider,
  );
  return event && factsOf(event, 0, false);
}

/** Why a call to a provider broke, if one did in the seconds before this time. */
export function brokenCallBefore(run: RunTree, timeUs: number): Quote | undefined {
  const event = quotesOf(run).find(
    (each) => textOf(each, "terraform.quote.speaker") === "terraform" && each.timeUs < timeUs - LATE_US,
  );
  return event && timeUs - event.timeUs <= 5e6 ? factsOf(event, 0, false) : undefined;
}
