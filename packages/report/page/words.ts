import { type BaseType, select } from "d3-selection";
import type { Words } from "../src/format/page-types.ts";

/** Every string goes in as a text node, so nothing from a log is ever parsed as markup. */
export function write(parent: BaseType, words: Words): void {
  for (const part of words) {
    if (typeof part === "string") (parent as Element).append(part);
    else select(parent).append("code").text(part.literal);
  }
}

export const element = (id: string) => document.getElementById(id) as HTMLElement;
