// `--strict` for spans that were saved without it.
import type { Attributes, Span } from "@tfwalk/model";
import { hasHiddenKey } from "../vocabulary/names.ts";
import { hashOfKey, type Salts } from "./keys.ts";
import { STRING_KEY, WITHHELD } from "./scrubber.ts";

/** A span does not say whose words its error has, so all go but those that cannot be a log's. */
const isOwnWording = ({ type, error = "" }: Span): boolean =>
  type === "http" || error.endsWith(WITHHELD) || /^(?:failure|exit status \d{1,3})$/.test(error);

const WITHHELD_NAMES = /^terraform\.(?:lock\.holder|response\.reason|hooks\.)/;

export function strictSpan(span: Span, salts: Salts): Span {
  const hideKeys = (text: string): string =>
    text.replace(STRING_KEY, (all, provider: string | undefined, key: string) =>
      provider || hasHiddenKey(all) ? all : `["#${hashOfKey(key, salts)}"]`,
    );
  // An alert repeats the message of a panic.
  const messages = span.events.flatMap(({ attributes }) => attributes["exception.message"] || []).map(String);
  const strictText = (text: string): string =>
    hideKeys(
      messages.reduce(
        (left, message) => (left.endsWith(message) ? left.slice(0, -message.length) + WITHHELD : left),
        text,
      ),
    );
  const strictValue = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(strictValue) : typeof value === "string" ? strictText(value) : value;
  const strictAttributes = (attributes: Attributes): Attributes =>
    Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, strictValue(value)]));
  const attributes = Object.fromEntries(Object.entries(span.attributes).filter(([name]) => !WITHHELD_NAMES.test(name)));
  return {
    ...span,
    name: hideKeys(span.name),
    error: span.error && !isOwnWording(span) ? WITHHELD : span.error,
    attributes: strictAttributes(attributes),
    events: span.events
      .filter(({ name }) => name !== "quote")
      .map((event) => ({ ...event, attributes: strictAttributes(event.attributes) })),
  };
}
