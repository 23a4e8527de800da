import { formatDuration } from "./index.ts";

/** Text from the log, or a flag: each format sets it apart, so that it is never read as markup. */
export interface Literal {
  literal: string;
}

export type PhrasePart = string | Literal;

/** A sentence that knows which of its words came from the log. In JSON it is a plain string. */
export class Phrase {
  readonly parts: PhrasePart[];

  constructor(parts: PhrasePart[]) {
    this.parts = parts.filter((part) => part !== "");
  }

  toString(): string {
    return this.parts.map((part) => (typeof part === "string" ? part : part.literal)).join("");
  }

  toJSON(): string {
    return this.toString();
  }
}

const MAX_LITERAL = 500;

export const clip = (literal: string): string =>
  literal.length > MAX_LITERAL ? `${literal.slice(0, MAX_LITERAL)}…` : literal;

export const code = (literal: string): Phrase => new Phrase([{ literal }]);

/** A template tag. Give it anything from the log through `code`. */
export function phrase(texts: TemplateStringsArray, ...values: (string | number | Phrase)[]): Phrase {
  return new Phrase(
    texts.flatMap((text, index) => {
      const value = values[index] ?? "";
      return value instanceof Phrase ? [text, ...value.parts] : [text, value.toLocaleString("en")];
    }),
  );
}

export const joined = (phrases: Phrase[], separator = ", "): Phrase =>
  new Phrase(phrases.flatMap(({ parts }, index) => (index === 0 ? parts : [separator, ...parts])));

/** The first few names, and how many more there are. */
export function some(names: string[], count = names.length, shown = 3): Phrase {
  const listed = joined(names.slice(0, shown).map(code));
  const more = count - Math.min(shown, names.length);
  return more > 0 ? phrase`${listed} and ${more} more` : listed;
}

/** A process's first use of a locale takes 15 ms, which most runs' summaries can do without. */
const grouped = (count: number): string => (/^\d{1,3}$/.test(`${count}`) ? `${count}` : count.toLocaleString("en"));

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

export const duration = formatDuration;

/** For a figure that is not known to the digit. It is never rounded up past `wholeMs`, of which it is a part. */
export function roughly(ms: number, wholeMs = Number.POSITIVE_INFINITY): string {
  const stepMs = ms < 1000 ? 100 : ms < 5000 ? 500 : ms < 120_000 ? 1000 : ms < 600_000 ? 10_000 : 60_000;
  const roundMs = Math.max(1, Math.round(ms / stepMs)) * stepMs;
  return `about ${duration(roundMs > Math.max(ms, wholeMs) ? ms : roundMs)}`;
}

export const signed = (ms: number): string => `${ms < 0 ? "-" : "+"}${duration(Math.abs(ms))}`;

export const percent = (part: number, whole: number): string => `${whole > 0 ? Math.round((part / whole) * 100) : 0}%`;
