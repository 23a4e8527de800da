import { LIMITS } from "../limits.ts";
import type { ReaderOptions } from "../reader-types.ts";
import { unescapeGo } from "../text/go-string.ts";
import { digest } from "./digest.ts";
import { knownSecretMasker } from "./known-secrets.ts";
import { maskShapes } from "./mask.ts";

const MASKED_LENGTH = 4096;
const MAX_CACHED_NAMES = 100_000;
export const WITHHELD = "(text withheld)";

/** Control characters, and those that reorder text on a screen. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu;
const STRING_KEY = /((?:^|\.)provider)?\["((?:[^"\\]|\\.)*)"\]/g;
const NAME_WITHOUT_KEYS = /^[\p{L}\p{M}\p{N}_.*[\]-]*(?: ?\([\w ,#.-]{1,60}\)| #\d{1,9}){0,3}$/u;
/** Before 0.12 an output could be called anything. */
const FREELY_NAMED = /^(?:module\.[\w-]+\.)*output\.[^"]{1,200}$/;
const PROVIDER_ADDRESS = /^[\w.:/-]{1,200}$/;

/** Turns text of the log into text that may leave it. */
export class Scrubber {
  readonly #decode: (view: string) => string;
  readonly #maskKnown: (text: string) => string;
  readonly #strict: boolean;
  readonly #salt: string;
  readonly #bareNames = new Map<string, string | null>();
  readonly #quotedNames = new Map<string, string | null>();

  constructor(options: ReaderOptions, decode: (view: string) => string) {
    this.#decode = decode;
    this.#maskKnown = knownSecretMasker(options.secrets ?? []);
    this.#strict = options.strict ?? false;
    this.#salt = options.salt ?? "";
  }

  /** An error summary or a panic message. */
  freeText(view: string): string {
    if (this.#strict) return WITHHELD;
    // Known values go first and over the whole text, so that no cut leaves half of one behind.
    let text = this.#maskKnown(this.#decode(view));
    if (text.length > MASKED_LENGTH) text = text.slice(0, Math.max(0, text.lastIndexOf(" ", MASKED_LENGTH)));
    const masked = [...maskShapes(text.replace(UNPRINTABLE, " ")).trim()];
    return masked.length > LIMITS.freeTextLength
      ? `${masked.slice(0, LIMITS.freeTextLength - 1).join("")}…`
      : masked.join("");
  }

  /** A short value that must have the given shape: a host, an error code, a request id. */
  word(view: string | undefined, shape: RegExp): string | undefined {
    if (view === undefined || view.length > 256 || !shape.test(view)) return undefined;
    return this.#maskKnown(this.#decode(view));
  }

  /** A vertex name or an address, or nothing if the text is neither, as in a torn line. */
  name(view: string): string | undefined {
    return this.#cachedName(this.#bareNames, view, false);
  }

  /** The same, from the inside of one of Go's quoted strings, which cannot have been torn. */
  quotedName(view: string): string {
    return this.#cachedName(this.#quotedNames, view, true) ?? this.#standIn(unescapeGo(view));
  }

  /** For a line whose shape proves that this is a vertex, whatever it is called. */
  certainName(view: string): string {
    return this.name(view) ?? this.#standIn(view);
  }

  #standIn(view: string): string {
    return `unnamed (#${digest(this.#salt + view, 12)})`;
  }

  #cachedName(cache: Map<string, string | null>, view: string, quoted: boolean): string | undefined {
    if (view.length > LIMITS.nameLength * 4) return undefined;
    let name = cache.get(view);
    if (name === undefined) {
      if (cache.size >= MAX_CACHED_NAMES) cache.clear();
      const decoded = this.#decode(view);
      name = this.#cleanName(quoted ? unescapeGo(decoded) : decoded);
      cache.set(decoded === view ? decoded : view, name);
    }
    return name ?? undefined;
  }

  #cleanName(whole: string): string | null {
    if (whole.length === 0 || whole.length > LIMITS.nameLength) return null;
    // The vertices of an import have its id in their names.
    const name = whole.includes("import ")
      ? whole
          .replace(/ \(import id\b.*\)$/s, " (import)")
          .replace(/^import (.*?) result(?:: .*)?$/s, "$1 (import result)")
      : whole;
    if (!name.includes('"')) {
      if (NAME_WITHOUT_KEYS.test(name)) return name;
      if (!FREELY_NAMED.test(name)) return null;
      return this.#isHarmlessKey(name) ? name : `output.#${digest(this.#salt + name, 12)}`;
    }
    if (!NAME_WITHOUT_KEYS.test(name.replace(STRING_KEY, "$1[]"))) return null;
    return name.replace(STRING_KEY, (all, provider: string | undefined, key: string) => {
      const harmless = provider ? PROVIDER_ADDRESS.test(key) : this.#isHarmlessKey(key);
      // The hash keeps the instances of one resource apart.
      return harmless ? all : `${provider ?? ""}["#${digest(this.#salt + key, 12)}"]`;
    });
  }

  #isHarmlessKey(key: string): boolean {
    return !this.#strict && maskShapes(this.#maskKnown(key).replace(UNPRINTABLE, "")) === key;
  }
}
