/** Room for any byte, and no power of two, which would put every state's row in the same few lines of the CPU's cache. */
const ALPHABET = 291;

/** Tells from bytes which group of ASCII openings they begin with, in one table look-up for each byte. */
export class ByteTrie {
  readonly #next: Int16Array;

  /** Each group's number is above zero. An entry below zero in the table ends the search with that group. */
  constructor(groups: [openings: readonly string[], group: number][]) {
    const letters = groups.flatMap(([openings]) => openings).join("").length;
    this.#next = new Int16Array((letters + 1) * ALPHABET);
    let states = 1;
    for (const [openings, group] of groups) {
      for (const opening of openings) {
        let state = 0;
        for (let at = 0; at < opening.length && state >= 0; at++) {
          const slot = state * ALPHABET + opening.charCodeAt(at);
          if (at === opening.length - 1) this.#next[slot] = -group;
          else this.#next[slot] ||= states++;
          state = this.#next[slot] as number;
        }
      }
    }
  }

  /** The group, or zero. */
  find(bytes: Uint8Array, from: number, end: number): number {
    const next = this.#next;
    let state = 0;
    for (let at = from; at < end; at++) {
      state = next[state * ALPHABET + (bytes[at] as number)] as number;
      if (state <= 0) return 0 - state;
    }
    return 0;
  }
}
