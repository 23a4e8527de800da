import { isUtf8 } from "node:buffer";
import { LIMITS } from "../limits.ts";
import type { ReaderOptions } from "../reader-types.ts";
import { unescapeGo } from "../text/go-string.ts";
import { allowedText } from "./free-text.ts";
import { type HiddenKey, type KeyRules, Keys } from "./keys.ts";
import { secretsOf, withoutNamed } from "./known-secrets.ts";
import { type KnownFromLog, LogKnowledge } from "./log-knowledge.ts";
import { UNPRINTABLE } from "./mask.ts";
import { shortened, withoutRequestId } from "./shorten.ts";

const MASKED_LENGTH = 4096;
/** A run of 3,000 resources has about 10,000. A larger cache is slower than scrubbing a name again. */
const MAX_CACHED_NAMES = 25_000;
export const WITHHELD = "(text withheld)";

/** Most names are so, and have nothing to decode or to hide. */
const PLAIN_NAME = /^[\w.[\]-]+(?: \(expand\))?$/;
export const STRING_KEY = /((?:^|\.)provider)?\["((?:[^"\\]|\\.)*)"\]/g;
const NAME_WITHOUT_KEYS = /^[\p{L}\p{M}\p{N}_.*[\]-]*(?: ?\([\w ,#.-]{1,60}\)| #\d{1,9}){0,3}$/u;
/** Before 0.12 an output could be called anything. */
const FREELY_NAMED = /^(?:module\.[\w-]+\.)*output\.[^"]{1,200}$/;
/** The words can be inside a key too, where they part nothing. */
const ACTION = /^((?:[^" ]|"(?:[^"\\]|\\.)*")+) triggered by (.+)$/s;
const PROVIDER_ADDRESS = /^[\w.:/-]{1,200}$/;

const HASHED_KEY = /\["#([\da-f]{12})"\]/g;

/** A view has a character for each byte, but where a JSON writer escaped what is not ASCII, it is text already. */
const isText = (view: string): boolean =>
  /[^ -~]/.test(view) && (/[\u0100-\uffff]/.test(view) || !isUtf8(Buffer.from(view, "latin1")));

/** Turns text of the log into text that may leave it. */
export class Scrubber {
  readonly known: LogKnowledge;
  readonly #decode: (view: string) => string;
  readonly #options: ReaderOptions;
  readonly #ownRules: KeyRules;
  #keys: Keys;
  readonly #bareNames = new Map<string, string | null>();
  readonly #escapedNames = new Map<string, string | null>();
  readonly #reasons = new Map<string, HiddenKey["reasons"]>();
  #lastPlainName = "root";

  constructor(options: ReaderOptions, decode: (view: string) => string, known?: KnownFromLog) {
    this.#decode = (view) => (isText(view) ? Buffer.from(view).toString() : decode(view));
    this.#options = options;
    this.#ownRules = { machineSalt: options.machineSalt, notSecret: options.notSecret ?? [] };
    this.known = new LogKnowledge((text) => this.#keys.standIn(text), known);
    this.#keys = new Keys(options, this.#ownRules);
  }

  get keyRules(): KeyRules {
    return this.#keys.rules;
  }

  /** Those of a snapshot, for its open runs. Without them, as when a run begins alone, the present ones. */
  useKeyRules(rules = this.#ownRules): void {
    if (rules === this.#keys.rules) return;
    this.#keys = new Keys(this.#options, rules);
    this.#forgetNames();
  }

  get strict(): boolean {
    return this.#options.strict === true;
  }

  get hasHiddenKeys(): boolean {
    return this.#reasons.size > 0;
  }

  /** For a name that has just been scrubbed. */
  whyHidden(name: string): HiddenKey["reasons"] {
    return [...name.matchAll(HASHED_KEY)].flatMap(([, hash = ""]) => this.#reasons.get(hash) ?? []);
  }

  /** The log's own command line, as Go quotes it, gives values away that an error may then quote. */
  noteArguments(views: string[]): void {
    const args = views.map((view) => unescapeGo(this.#decode(view)));
    for (const { value } of withoutNamed(secretsOf(args, {}), this.keyRules.notSecret)) this.known.addValue(value);
  }

  /** Tells texts apart, such as the paths of requests, without revealing them. */
  standIn(view: string): string {
    return this.#keys.standIn(view);
  }

  /** An error summary or a panic message. */
  freeText(view: string): string {
    return this.#allowed(view, withoutRequestId, (word) => this.known.isGraphName(word));
  }

  /** The part of a line that `partOf` picks. It has no names of the graph, so it is the same whenever it is scrubbed. */
  quote(view: string, partOf: (text: string) => string): string {
    return this.#allowed(
      view,
      (text) => partOf(withoutRequestId(text)),
      () => false,
    );
  }

  #allowed(view: string, partOf: (text: string) => string, isGraphName: (word: string) => boolean): string {
    if (this.strict) return WITHHELD;
    // Known values go first and over the whole text, so that no cut leaves half of one behind.
    let text = this.#keys.maskKnown(this.#decode(view));
    if (text.length > MASKED_LENGTH) text = text.slice(0, Math.max(0, text.lastIndexOf(" ", MASKED_LENGTH)));
    text = partOf(this.#maskWords(text.replace(UNPRINTABLE, " ")));
    return shortened(allowedText(text, (word) => isGraphName(word) || this.#keys.shownValues.has(word)).trim());
  }

  #maskWords(text: string): string {
    return this.known.maskValues(this.#keys.given.maskValues(text));
  }

  /** Whether the run was given this very word as a secret or a variable's value. */
  isKnownValue(word: string): boolean {
    return this.#maskWords(this.#keys.maskKnown(word)) !== word;
  }

  /** A short value that must have the given shape: a host, an error code, a request id. */
  word(view: string | undefined, shape: RegExp): string | undefined {
    if (view === undefined || view.length > 256 || !shape.test(view)) return undefined;
    return this.#keys.maskKnown(this.#decode(view));
  }

  /** A vertex name or an address, or nothing if the text is neither, as in a torn line. */
  name(view: string): string | undefined {
    // A vertex's lines often follow one another, and to compare costs less than to look up.
    return view === this.#lastPlainName ? this.#lastPlainName : this.#cachedName(this.#bareNames, view, false);
  }

  /** The same, from the inside of one of Go's quoted strings, which cannot have been torn. */
  quotedName(view: string): string {
    const name = view.includes("\\") ? this.#cachedName(this.#escapedNames, view, true) : this.name(view);
    return name ?? this.#unnamed(unescapeGo(view));
  }

  /** For a line whose shape proves that this is a vertex, whatever it is called. */
  certainName(view: string): string {
    return this.name(view) ?? this.#unnamed(view);
  }

  #unnamed(view: string): string {
    return `unnamed (#${this.#keys.hashOf(view)})`;
  }

  #cachedName(cache: Map<string, string | null>, view: string, escaped: boolean): string | undefined {
    if (view.length > LIMITS.nameLength * 4) return undefined;
    let name = cache.get(view);
    if (name === undefined) {
      if (cache.size >= (this.#options.cachedNames ?? MAX_CACHED_NAMES)) this.#forgetNames();
      if (view.length <= LIMITS.nameLength && PLAIN_NAME.test(view)) {
        // A copy: a slice of a line would keep its whole chunk alive.
        this.#lastPlainName = Buffer.from(view, "latin1").toString("latin1");
        cache.set(this.#lastPlainName, this.#lastPlainName);
        return this.#lastPlainName;
      }
      const decoded = this.#decode(view);
      name = this.#cleanName(escaped ? unescapeGo(decoded) : decoded);
      cache.set(decoded === view ? decoded : view, name);
    }
    return name ?? undefined;
  }

  #cleanName(whole: string): string | null {
    if (whole.length === 0 || whole.length > LIMITS.nameLength) return null;
    const [, action, trigger] = ACTION.exec(whole) ?? [];
    if (action && trigger) {
      const sides = [action, trigger].map((side) => this.#cleanAddress(side));
      return sides.includes(null) ? null : sides.join(" triggered by ");
    }
    return this.#cleanAddress(whole);
  }

  #cleanAddress(whole: string): string | null {
    // The vertices of an import have its id in their names.
    const name = whole.includes("import ")
      ? whole
          .replace(/ \(import id\b.*\)$/s, " (import)")
          .replace(/^import (.*?) result(?:: .*)?$/s, "$1 (import result)")
      : whole;
    if (!name.includes('"')) {
      if (NAME_WITHOUT_KEYS.test(name)) return name;
      if (!FREELY_NAMED.test(name)) return null;
      const hidden = this.#keys.hide(name);
      return hidden ? `output.#${hidden.hash}` : name;
    }
    if (!NAME_WITHOUT_KEYS.test(name.replace(STRING_KEY, "$1[]"))) return null;
    return name.replace(STRING_KEY, (all, provider: string | undefined, key: string) => {
      if (provider) return PROVIDER_ADDRESS.test(key) ? all : `${provider}["#${this.#keys.hashOf(key)}"]`;
      const hidden = this.#keys.hide(key);
      if (!hidden) return all;
      if (hidden.reasons.length > 0) this.#reasons.set(hidden.hash, hidden.reasons);
      // The hash keeps the instances of one resource apart.
      return `["#${hidden.hash}"]`;
    });
  }

  #forgetNames(): void {
    for (const cache of [this.#bareNames, this.#escapedNames, this.#reasons]) cache.clear();
  }
}
