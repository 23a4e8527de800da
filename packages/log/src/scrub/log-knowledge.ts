// What a log's own lines say about its errors: which names are the graph's, and which values it was given.
import type { EventBody } from "../events/events.ts";
import { LIMITS } from "../limits.ts";
import { parseName } from "../vocabulary/names.ts";
import { MASK } from "./mask.ts";

/** Part of a snapshot, so a value is there only as its length and a keyed hash. */
export interface KnownFromLog {
  names: string[];
  values: [length: number, hash: string][];
}

const INSTANCE_KEY = /\[(?:\d{1,6}|\*\*\*)\]/g;
const WORD_START = /(?<![\p{L}\d])\S/gu;
const WORD_CHARACTER = /[\p{L}\d]/u;
/** A shorter one, such as "is not", is in any error. */
const SHORTEST_PAIR = 8;

export class LogKnowledge {
  readonly #names: Set<string>;
  readonly #values: Map<string, number>;
  readonly #hashOf: (text: string) => string;

  constructor(hashOf: (text: string) => string, saved?: KnownFromLog) {
    this.#hashOf = hashOf;
    this.#names = new Set(saved?.names);
    this.#values = new Map(saved?.values.map(([length, hash]) => [hash, length]));
  }

  snapshot(): KnownFromLog {
    return { names: [...this.#names], values: [...this.#values].map(([hash, length]) => [length, hash]) };
  }

  /** Give it a name that has been scrubbed. */
  addVertex(name: string): void {
    if (this.#names.size >= LIMITS.graphNames) return;
    const { block, resourceType, provider, impliedProvider } = parseName(name);
    if (this.#names.has(block)) return;
    const inModule = block.replace(/^(?:module\.[^.]+\.)+/, "");
    for (const each of [block, inModule, resourceType, (provider ?? impliedProvider)?.type])
      if (each) this.#names.add(each);
  }

  forgetGraph(): void {
    this.#names.clear();
  }

  isGraphName(word: string): boolean {
    return this.#names.has(word.replace(INSTANCE_KEY, ""));
  }

  /** An error may cut a passphrase short, or wrap it, so any two of its words in a row are known too. */
  addValue(value: string): void {
    if (value.length > LIMITS.givenValueLength) return;
    const words = value.split(" ");
    const pairs = words.length > LIMITS.passphraseWords ? [] : words.slice(1).map((word, at) => `${words[at]} ${word}`);
    for (const each of [...pairs.filter(({ length }) => length >= SHORTEST_PAIR), value]) this.#remember(each);
  }

  #remember(value: string): void {
    const hash = this.#hashOf(value.toLowerCase());
    this.#values.delete(hash);
    this.#values.set(hash, value.length);
    const [oldest] = this.#values.keys();
    if (oldest && this.#values.size > LIMITS.givenValues) this.#values.delete(oldest);
  }

  /** A value inside a longer word is left to the allow-list. */
  maskValues(text: string): string {
    if (this.#values.size === 0) return text;
    const lengths = [...new Set(this.#values.values())].sort((a, b) => b - a);
    let [masked, done] = ["", 0];
    for (const { index: at } of text.matchAll(WORD_START)) {
      const isValue = (length: number): boolean =>
        at + length <= text.length &&
        !WORD_CHARACTER.test(text.charAt(at + length)) &&
        this.#values.has(this.#hashOf(text.slice(at, at + length).toLowerCase()));
      const length = lengths.find(isValue);
      if (length === undefined) continue;
      if (at >= done) masked += text.slice(done, at) + MASK;
      done = Math.max(done, at + length);
    }
    return masked + text.slice(done);
  }
}

/** At trace level each block is visited before its instances, which are most of a large log and add nothing. */
export function noteGraphName(body: EventBody, known: LogKnowledge, hasVisits: boolean): void {
  if (body.kind === "work" && !hasVisits) known.addVertex(body.address);
  else if (body.kind === "tree" || (body.kind === "visit" && !body.name.endsWith("]"))) known.addVertex(body.name);
}
