import { stripVTControlCharacters } from "node:util";
import { type ParsedName, parseName } from "@tfwalk/log/names";
import {
  type Action,
  type Attributes,
  isPathStep as isStepKind,
  type NameOf,
  type Span,
  type SpanEvent,
} from "@tfwalk/model";
import { ascending } from "d3-array";
import { appended, NONE } from "./appended.ts";

/** A span in its tree. It has nothing that depends on how the trace was exported. */
export interface TreeSpan extends Pick<Span, "name" | "type" | "startUs" | "endUs" | "error" | "attributes" | "plan"> {
  events: readonly SpanEvent[];
  line: number;
  /** Its place in its run, with the run's own span first and each parent before its children. */
  index: number;
  /** Most rules ask these of every span, and an attribute is slow to look up. */
  kind: Attributes["terraform.vertex.kind"];
  outcome: Attributes["terraform.outcome"];
  step: Attributes["terraform.step"];
  parsed?: ParsedName;
  parent?: TreeSpan;
  children: readonly TreeSpan[];
  after: readonly TreeSpan[];
}

// A saved trace can hold anything. Every format is made from the tree, so its text is made harmless here, once.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const ANY_UNPRINTABLE = new RegExp(UNPRINTABLE.source, "u");
export const printable = (text: string): string =>
  ANY_UNPRINTABLE.test(text) ? stripVTControlCharacters(text).replace(UNPRINTABLE, " ") : text;

const isHarmless = (value: unknown): boolean =>
  typeof value === "string" ? !ANY_UNPRINTABLE.test(value) : !Array.isArray(value);

function printableAttributes(attributes: Attributes): Attributes {
  if (Object.values(attributes).every(isHarmless)) return attributes;
  const entries = Object.entries(attributes).map(([key, value]) => {
    if (Array.isArray(value)) return [key, value.map((item) => printable(String(item)))];
    if (typeof value !== "string") return [key, value];
    return [key, key === "exception.stacktrace" ? value.split("\n").map(printable).join("\n") : printable(value)];
  });
  return Object.fromEntries(entries);
}

const printableEvent = (event: SpanEvent): SpanEvent => ({
  ...event,
  name: printable(event.name),
  attributes: printableAttributes(event.attributes),
});

const inLogOrder = (a: TreeSpan, b: TreeSpan): number =>
  a.startUs - b.startUs || a.line - b.line || b.endUs - a.endUs || ascending(a.name, b.name);

const ordered = (spans: readonly TreeSpan[]) => (spans.length > 1 ? spans.toSorted(inLogOrder) : spans);

const wordOf = <Value>(value: Value): Value | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

function nodeOf({ name, type, startUs, endUs, error, attributes: given, events, plan }: Span): TreeSpan {
  const attributes = printableAttributes(given);
  return {
    name: printable(name),
    type,
    startUs,
    endUs: Math.max(startUs, endUs),
    error: error === undefined ? undefined : printable(error),
    attributes,
    events: events.length > 0 ? events.map(printableEvent) : NONE,
    plan: plan?.map((step, index) => ({
      ...step,
      name: printable(step.name),
      action: step.action && (printable(step.action) as Action),
      after: step.after.filter((earlier) => earlier < index),
    })),
    line: Number(given["terraform.log.line"]) || 0,
    index: -1,
    kind: wordOf(attributes["terraform.vertex.kind"]),
    outcome: wordOf(attributes["terraform.outcome"]),
    step: wordOf(attributes["terraform.step"]),
    parsed: undefined,
    parent: undefined,
    children: NONE,
    after: NONE,
  };
}

/** Links one run's spans. Returns its `run` span, if that is among them. A job's span is a tree of its own. */
export function linkSpans(spans: Span[]): TreeSpan | undefined {
  // Of two with one id, the later counts.
  const places = new Map<string | undefined, number>();
  spans.forEach(({ spanId }, place) => void places.set(spanId, place));
  const nodes = spans.map(nodeOf);
  const find = (id?: string) => nodes[places.get(id) ?? nodes.length];
  let root: TreeSpan | undefined;
  places.forEach((place) => {
    const { type, after, parentSpanId } = spans[place] as Span;
    const node = nodes[place] as TreeSpan;
    if (after) node.after = ordered(after.map(find).filter((earlier) => earlier !== undefined));
    if (type === "run" || type === "job") root = node;
    else node.parent = find(parentSpanId);
    if (node.parent) node.parent.children = appended(node.parent.children, node);
  });
  nodes.forEach((node) => {
    node.children = ordered(node.children);
  });
  return root;
}

/** Everything under a span, each parent before its children. */
export function descendants(span: TreeSpan): TreeSpan[] {
  const found: TreeSpan[] = [];
  const stack = span.children.toReversed();
  for (let next = stack.pop(); next; next = stack.pop()) {
    found.push(next);
    for (let at = next.children.length; at-- > 0; ) stack.push(next.children[at] as TreeSpan);
  }
  return found;
}

export const textOf = <Name extends NameOf<string>>(span: Pick<Span, "attributes">, key: Name): Attributes[Name] =>
  wordOf(span.attributes[key]);

export function numberOf(span: Pick<Span, "attributes">, key: NameOf<number>): number | undefined {
  const value = span.attributes[key];
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

export function listOf(span: TreeSpan, key: NameOf<string[]>): string[] {
  const value = span.attributes[key];
  return Array.isArray(value) ? value : [];
}

export const kindOf = (span: TreeSpan) => span.kind;
export const stepOf = (span: TreeSpan) => span.step;
export const outcomeOf = (span: TreeSpan) => span.outcome;
export const addressOf = (span: TreeSpan): string => textOf(span, "terraform.address") ?? span.name;
export const nameOf = (span: TreeSpan): ParsedName => (span.parsed ??= parseName(span.name));

/** Tells one configuration of a provider from the others. */
export const providerKey = (span: TreeSpan): string =>
  `${textOf(span, "terraform.provider")}.${textOf(span, "terraform.provider.alias") ?? ""}`;

/** The resources, itself among them, of which the log cannot tell which took this span's time. */
export function oneOf(span: TreeSpan): string[] | undefined {
  const addresses = [...new Set([addressOf(span), ...listOf(span, "terraform.one_of")])];
  return addresses.length > 1 ? addresses : undefined;
}

export const isUnfinished = (span: TreeSpan): boolean => outcomeOf(span) === "unfinished";
export const isInferred = (span: TreeSpan): boolean => span.attributes["terraform.inferred"] === true;

/** A resource instance that was worked on. */
export const isResource = (span: TreeSpan): boolean => kindOf(span) === "resource" && outcomeOf(span) !== "skipped";

const isVertex = ({ type }: TreeSpan): boolean => type === "vertex";
export const holdsVertices = ({ children }: TreeSpan): boolean => children.some(isVertex);

export const isWorker = (span: TreeSpan): boolean =>
  isResource(span) || (kindOf(span) === "provider" && outcomeOf(span) !== "skipped");

/** Old versions bracket a resource's provisioners together, as one eval node. */
export const isProvisioning = (span: TreeSpan): boolean =>
  stepOf(span) === "provisioner" || span.name === "EvalApplyProvisioners";

/** A vertex that a critical path can stop at. */
export const isPathStep = (span: TreeSpan, coarse: boolean): boolean =>
  span.outcome !== "skipped" && isStepKind(span.kind, span.endUs - span.startUs, coarse);

/** The vertex on whose behalf a call was made. A call is at most three levels below it. */
export function ownerOf(call: TreeSpan): TreeSpan | undefined {
  let span = call.parent;
  for (let depth = 0; span && depth < 4; depth++, span = span.parent) if (span.type === "vertex") return span;
  return undefined;
}

/** The walk that a span is part of, or is. */
export function walkOf(span: TreeSpan | undefined): TreeSpan | undefined {
  let outer = span;
  while (outer && outer.type !== "walk") outer = outer.parent;
  return outer;
}
