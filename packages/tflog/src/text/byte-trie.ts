/** Room for any byte, and no power of two, which would put every state's row in the same few lines of the CPU's cache. */
const ALPHABET = 291;

/** Tells from bytes which of some ASCII openings they begin with, in one table look-up for each byte. */
export class ByteTrie {
  readonly #next: Int16Array;
  /** By state: the opening that ends there, or -1. */
  readonly #ending: Int16Array;

  constructor(openings: readonly string[]) {
    const maxStates = openings.join("").length + 1;
    this.#next = new Int16Array(maxStates * ALPHABET);
    this.#ending = new Int16Array(maxStates).fill(-1);
    let states = 1;
    for (const [index, opening] of openings.entries()) {
      let state = 0;
      for (let at = 0; at < opening.length; at++) {
        const slot = state * ALPHABET + opening.charCodeAt(at);
        this.#next[slot] ||= states++;
        state = this.#next[slot] as number;
      }
      this.#ending[state] = index;
    }
  }

  /** The index of the longest opening that fits, or -1. */
  find(bytes: Uint8Array, from: number, end: number): number {
    const next = this.#next;
    const ending = this.#ending;
    let found = -1;
    for (let at = from, state = 0; at < end; at++) {
      state = next[state * ALPHABET + (bytes[at] as number)] as number;
      if (state === 0) break;
      if ((ending[state] as number) >= 0) found = ending[state] as number;
    }
    return found;
  }
}
