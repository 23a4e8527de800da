// Which `for_each` keys are hidden, behind what hash, and why.
import { createHmac } from "node:crypto";
import type { ReaderOptions } from "../reader-types.ts";
import { digest } from "./digest.ts";
import { type KnownSecret, knownSecretMasker, withoutNamed } from "./known-secrets.ts";
import { maskShapes, UNPRINTABLE } from "./mask.ts";

const HASH_DIGITS = 12;
/** A flag's name can be a slip for its value. */
const SHOWN_NAME = /^[A-Za-z_][\w.-]{0,80}$/;

/** The settings that decide a key. They hold while any run is open, so they are part of a snapshot. */
export interface KeyRules {
  machineSalt?: string;
  notSecret: readonly string[];
  /** It had neither of those, and did not know the names of actions. */
  firstEdition?: true;
}

export const FIRST_KEY_RULES: KeyRules = { notSecret: [], firstEdition: true };

export interface HiddenKey {
  hash: string;
  /** The variables whose values it holds. `undefined` stands for a secret's shape, or for one with no name. */
  reasons: (string | undefined)[];
}

export class Keys {
  readonly rules: KeyRules;
  readonly maskKnown: (text: string) => string;
  readonly #secrets: KnownSecret[];
  readonly #options: ReaderOptions;
  #maskers: { name: string; mask: (text: string) => string }[] | undefined;

  constructor(options: ReaderOptions, rules: KeyRules) {
    const all = (options.secrets ?? []).map((each) => (typeof each === "string" ? { name: "", value: each } : each));
    this.rules = rules;
    this.#options = options;
    this.#secrets = withoutNamed(all, rules.notSecret.filter(Boolean));
    this.maskKnown = knownSecretMasker(this.#secrets.map(({ value }) => value));
  }

  hashOf(text: string): string {
    const { salt } = this.#options;
    const { machineSalt } = this.rules;
    // With no salt, a weak secret could be found from its hash by trying candidates.
    if (salt || machineSalt === undefined || this.maskKnown(text) === text)
      return digest((salt ?? "") + text, HASH_DIGITS);
    return createHmac("sha256", machineSalt).update(text).digest("hex").slice(0, HASH_DIGITS);
  }

  /** Nothing, if the key may leave as it is. */
  hide(key: string): HiddenKey | undefined {
    if (this.#options.strict) return { hash: this.hashOf(key), reasons: [] };
    const masked = this.maskKnown(key);
    if (maskShapes(masked.replace(UNPRINTABLE, "")) === key) return undefined;
    return { hash: this.hashOf(key), reasons: masked === key ? [undefined] : this.#variablesIn(key) };
  }

  #variablesIn(key: string): (string | undefined)[] {
    this.#maskers ??= this.#secrets.map(({ name, value }) => ({ name, mask: knownSecretMasker([value]) }));
    const names = this.#maskers.filter(({ mask }) => mask(key) !== key).map(({ name }) => name);
    return [...new Set(names.map((name) => (SHOWN_NAME.test(name) ? name : undefined)))];
  }
}
