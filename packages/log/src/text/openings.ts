/** Finds which of many fixed openings, of four characters or more, a message has. It makes no string: most have none. */
export class Openings<Value> {
  readonly #byFirstLetters: { opening: string; value: Value }[][] = [];

  constructor(values: Record<string, Value>) {
    for (const [opening, value] of Object.entries(values)) {
      const slot = slotOf(opening, 0);
      this.#byFirstLetters[slot] = [...(this.#byFirstLetters[slot] ?? []), { opening, value }];
    }
  }

  find(text: string, at: number): { opening: string; value: Value } | undefined {
    const candidates = this.#byFirstLetters[slotOf(text, at)];
    if (candidates === undefined) return undefined;
    for (const candidate of candidates) if (startsAt(text, candidate.opening, at)) return candidate;
    return undefined;
  }
}

/** A test of whether a message has one of these openings. */
export function hasOneOf(openings: readonly string[]): (text: string, at: number) => boolean {
  const known = new Openings(Object.fromEntries(openings.map((opening) => [opening, true])));
  return (text, at) => known.find(text, at) !== undefined;
}

const slotOf = (text: string, at: number): number =>
  (text.charCodeAt(at) * 31 + text.charCodeAt(at + 1) * 7 + text.charCodeAt(at + 3)) & 1023;

/** Compares from the far end, where openings that begin alike differ. */
export function startsAt(text: string, opening: string, at: number): boolean {
  for (let index = opening.length - 1; index >= 0; index--) {
    if (text.charCodeAt(at + index) !== opening.charCodeAt(index)) return false;
  }
  return true;
}
