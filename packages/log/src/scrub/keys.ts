// Which `for_each` keys are hidden, behind what hash, and why.
import { randomBytes } from "node:crypto";
import type { ReaderOptions } from "../reader-types.ts";
import { hash, keyedHash } from "./hash.ts";
import { type KnownSecret, knownSecretMasker, withoutNamed } from "./known-secrets.ts";
import { LogKnowledge } from "./log-knowledge.ts";
import { maskShapes, UNPRINTABLE } from "./mask.ts";

const HASH_DIGITS = 12;
/** A flag's name can be a slip for its value. */
const SHOWN_NAME = /^[A-Za-z_][\w.-]{0,80}$/;

/** The settings that decide a key. They hold while any run is open, so they are part of a snapshot. */
export interface KeyRules {
  machineSalt?: string;
  notSecret: readonly string[];
}

const PROCESS_SALT = randomBytes(32).toString("hex");

export type Salts = Pick<ReaderOptions, "salt" | "machineSalt">;

/** With no salt, a key such as an e-mail address could be found from its hash by trying candidates. */
export const hashOfKey = (key: string, { salt, machineSalt = PROCESS_SALT }: Salts): string =>
  salt ? hash(salt + key, HASH_DIGITS) : keyedHash(machineSalt, key, HASH_DIGITS);

export interface HiddenKey {
  hash: string;
  /** The variables whose values it holds. `undefined` stands for a secret's shape, or for one with no name. */
  reasons: (string | undefined)[];
}

export class Keys {
  readonly rules: KeyRules;
  readonly maskKnown: (text: string) => string;
  /** The same values as words of free text, in any case. It is never stored, so it needs no hash. */
  readonly given = new LogKnowledge((text) => text);
  /** The values of the variables that the user has said are no secret. */
  readonly shownValues: Set<string>;
  readonly #secrets: KnownSecret[];
  readonly #options: ReaderOptions;
  #maskers: { name: string; mask: (text: string) => string }[] | undefined;

  constructor(options: ReaderOptions, rules: KeyRules) {
    const all = (options.secrets ?? []).map((each) => (typeof each === "string" ? { name: "", value: each } : each));
    this.rules = rules;
    this.#options = options;
    this.#secrets = withoutNamed(all, rules.notSecret.filter(Boolean));
    this.shownValues = new Set(all.filter((each) => !this.#secrets.includes(each)).map(({ value }) => value));
    this.maskKnown = knownSecretMasker(this.#secrets.map(({ value }) => value));
    for (const { value } of this.#secrets) if (value.length > 2) this.given.addValue(value);
  }

  hashOf(text: string): string {
    return hashOfKey(text, { salt: this.#options.salt, machineSalt: this.rules.machineSalt });
  }

  /** Stands for text that is compared within a run, and never shown. */
  standIn(text: string): string {
    return keyedHash(this.#options.salt || (this.rules.machineSalt ?? PROCESS_SALT), text);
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
