import type { TreeSpan } from "./span-tree.ts";

/** A value for each of the spans under one, and none for any other. They are neighbours, so nothing is hashed. */
export class SpanMap<Value> {
  readonly #first: number;
  readonly #values: (Value | undefined)[];

  constructor(outer: TreeSpan, descendants: readonly TreeSpan[]) {
    this.#first = outer.index + 1;
    this.#values = new Array(descendants.length).fill(undefined);
  }

  covers({ index }: TreeSpan): boolean {
    return index >= this.#first && index < this.#first + this.#values.length;
  }

  get(span: TreeSpan | undefined): Value | undefined {
    return span && this.covers(span) ? this.#values[span.index - this.#first] : undefined;
  }

  set(span: TreeSpan, value: Value): void {
    this.#values[span.index - this.#first] = value;
  }
}
