// Events on their way between threads. A few thousand names make up most of their bytes, so each string crosses once
// and is a number from then on. JSON and structured cloning, which copy every one, took a fifth of a large trace's time.
import type { LogEvent, RunEvents } from "@tfwalk/tflog";

export interface Packed {
  /** Forget the strings so far, so that memory does not follow the log's length. */
  reset: boolean;
  strings: string[];
  /** Each batch without its events, how many it has, and those of their values that are no string or number. */
  batches: [batch: RunEvents, count: number][];
  others: unknown[];
  /** For each event its number of fields, then for each field its key and kind, and its value. */
  words: Float64Array<ArrayBuffer>;
}

const MAX_STRINGS = 100_000;
const [STRING, NUMBER, OTHER, KINDS] = [0, 1, 2, 4];

export function eventPacker(): (batches: RunEvents[]) => Packed {
  const numbers = new Map<string, number>();
  return (batches) => {
    const reset = numbers.size > MAX_STRINGS;
    if (reset) numbers.clear();
    const strings: string[] = [];
    const others: unknown[] = [];
    const words: number[] = [];
    const numberOf = (text: string): number => {
      let number = numbers.get(text);
      if (number === undefined) {
        number = numbers.size;
        numbers.set(text, number);
        strings.push(text);
      }
      return number;
    };
    for (const { events } of batches) {
      for (const event of events) {
        const countAt = words.push(0) - 1;
        for (const key in event) {
          const value: unknown = event[key as keyof LogEvent];
          if (typeof value === "string") words.push(numberOf(key) * KINDS + STRING, numberOf(value));
          else if (typeof value === "number") words.push(numberOf(key) * KINDS + NUMBER, value);
          else if (value !== undefined) words.push(numberOf(key) * KINDS + OTHER, others.push(value) - 1);
        }
        words[countAt] = (words.length - countAt - 1) / 2;
      }
    }
    const heads = batches.map((batch): [RunEvents, number] => [{ ...batch, events: [] }, batch.events.length]);
    return { reset, strings, batches: heads, others, words: new Float64Array(words) };
  };
}

export function eventUnpacker(): (packed: Packed) => RunEvents[] {
  const known: string[] = [];
  return ({ reset, strings, batches, others, words }) => {
    if (reset) known.length = 0;
    for (const text of strings) known.push(text);
    let at = 0;
    return batches.map(([batch, count]) => {
      while (batch.events.length < count) {
        const event: Record<string, unknown> = {};
        for (let fields = words[at++] as number; fields > 0; fields--) {
          const head = (words[at++] as number) | 0;
          const value = words[at++] as number;
          const kind = head % KINDS;
          event[known[(head - kind) / KINDS] as string] =
            kind === STRING ? known[value] : kind === NUMBER ? value : others[value];
        }
        batch.events.push(event as unknown as LogEvent);
      }
      return batch;
    });
  };
}
