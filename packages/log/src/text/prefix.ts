// What CI systems and process managers put before each line. A record shows where its prefix ends; a continuation
// line does not, so it is cut by the shape of the last record's prefix.
import { hash } from "../scrub/hash.ts";

/** `12:00 web | ` is `00:00 aaa | `. A shape holds none of the prefix's words, so it is safe to store. */
export const shapeOf = (prefix: string): string => prefix.replace(/[A-Za-z\u0080-\uffff]/g, "a").replace(/\d/g, "0");

const CHANGES_BY_LINE =
  /^ {0,12}\d{1,12}(?=[\t ]|:\D|:$)|\d{4}[-/]\d\d[-/]\d\dT?|\b[A-Z][a-z]{2} +\d{1,2}\b|\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?|(?<![\w.-])\d{1,9}\.\d{1,9}s?(?![\w.])|(?<=\])[A-Z](?=:)|\b\d\d[EO]\b|\b(?:STDOUT|STDERR|ERROR|WARN|INFO|DEBUG|stdout|stderr)\b|\s/g;

const SHORTEST_COLUMNS = 12;
const MAX_CACHED = 256;
const keys = new Map<string, string>();
const patterns = new Map<string, RegExp>();

function cached<Value>(cache: Map<string, Value>, key: string, make: () => Value): Value {
  let value = cache.get(key);
  if (value === undefined) {
    if (cache.size >= MAX_CACHED) cache.clear();
    value = make();
    cache.set(key, value);
  }
  return value;
}

/** Equal for the lines of one process: its name stays, and line numbers, times and stream names go. */
export function streamKeyOf(prefix: string): string {
  const name = prefix.replace(CHANGES_BY_LINE, "");
  return /[\dA-Za-z]/.test(name) ? cached(keys, name, () => hash(name)) : "";
}

/** A line copied from a web page's table has bars at both ends. */
const isTableRow = (prefix: string): boolean => prefix.startsWith("|");
export const isOfProvisioner = (prefix: string): boolean => prefix.endsWith("-provisioner (internal) ");

/** No line has one. */
const ANY_DIGIT = "\n";
const ANY_DIGIT_CODE = ANY_DIGIT.charCodeAt(0);
const RECENT_PREFIXES = 16;

/** A prefix, and all that differ from it only in the digits of their times and line numbers. */
export class Prefix {
  readonly length: number;
  readonly shape: string;
  readonly key: string;
  /** What follows it is read as it would be with no prefix. */
  readonly isPlain: boolean;
  readonly #codes: Uint16Array;

  constructor(text: string) {
    this.length = text.length;
    this.shape = shapeOf(text);
    this.key = streamKeyOf(text);
    this.isPlain = !isTableRow(text) && !isOfProvisioner(text);
    const marked = text.replace(CHANGES_BY_LINE, (part) => part.replace(/\d/g, ANY_DIGIT));
    this.#codes = new Uint16Array(text.length).map((_, at) => marked.charCodeAt(at));
  }

  isAt(text: string, start: number): boolean {
    const codes = this.#codes;
    for (let at = 0; at < codes.length; at++) {
      const code = text.charCodeAt(start + at);
      if (codes[at] === ANY_DIGIT_CODE ? !(code >= 48 && code <= 57) : code !== codes[at]) return false;
    }
    return true;
  }
}

export const NO_PREFIX: Prefix = new Prefix("");
const recent: Prefix[] = [];

/** Working out a shape and a key costs more than all else that is done with most lines. */
export function prefixOf(line: string, length: number): Prefix {
  if (length === 0) return NO_PREFIX;
  for (const prefix of recent) if (prefix.length === length && prefix.isAt(line, 0)) return prefix;
  const prefix = new Prefix(line.slice(0, length));
  if (recent.unshift(prefix) > RECENT_PREFIXES) recent.pop();
  return prefix;
}

function patternOf(shape: string): RegExp {
  const body = shape.trim();
  const classes: Record<string, string> = { a: "[A-Za-z\\u0080-\\uffff]+", 0: "\\d+" };
  const source = body.replace(/ +|a+|0+|./gs, (part) =>
    part[0] === " " ? " +" : (classes[part.charAt(0)] ?? `\\x${part.charCodeAt(0).toString(16).padStart(2, "0")}`),
  );
  if (!body) return new RegExp(`^\\s{0,${shape.length}}`);
  // The spaces that end the prefix are counted exactly, because what follows them is indentation that means something.
  return new RegExp(`^\\s*${source}\\s{0,${shape.length - shape.trimEnd().length}}`);
}

/** The start of `line` that has this shape. */
export function matchPrefix(line: string, shape: string): string | undefined {
  return cached(patterns, shape, () => patternOf(shape)).exec(line)?.[0] ?? matchColumns(line, shape);
}

/** A prefix of fixed columns can have a flag that is a letter on one line and a space on the next. */
function matchColumns(line: string, shape: string): string | undefined {
  const prefix = line.slice(0, shape.length);
  if (shape.trim().length < SHORTEST_COLUMNS || prefix.length < shape.trimEnd().length) return undefined;
  const differences = [...shapeOf(prefix)].filter((character, at) => character !== shape[at]).length;
  return differences <= 2 ? prefix : undefined;
}

export function endOfContent(line: string, prefix: string): number {
  let end = line.length;
  if (!isTableRow(prefix)) return end;
  for (let bars = 0; bars < 2 && end > prefix.length && line[end - 1] === "|"; bars++)
    end -= line[end - 2] === " " ? 2 : 1;
  return Math.max(end, prefix.length);
}
