// What an error can do without. Go puts what was being done first, and the cause last.
import { LIMITS } from "../limits.ts";

const ID = String.raw`(?:(?:[a-z]{1,12}-){0,3}(?:req(?:uest)?|trace|correlation|activity)[ _-]?id|HostID) ?[:=] ?("?)(?=[\w+/=-]{0,200}\d)[\w+/=-]{8,200}`;
/** Alone in its brackets, or as a clause. */
const REQUEST_ID = new RegExp(String.raw` [([]${ID}\1[)\]](?=[,.;:]?(?: |$))|,? ${ID}\2(?=[,.;:]?(?: |$))`, "gi");
const HEAD_LENGTH = 100;
const GAP = " … ";

/** An id differs between errors of one cause, and takes the cause's room. The call's own span has it. */
export const withoutRequestId = (text: string): string => text.replace(REQUEST_ID, "");

/** Leaves out whole words from the middle of a text that has been scrubbed. */
export function shortened(text: string): string {
  if (text.length <= LIMITS.freeTextLength) return text;
  const head = text.slice(0, Math.max(0, text.lastIndexOf(" ", HEAD_LENGTH)));
  const tailAt = text.indexOf(" ", text.length - (LIMITS.freeTextLength - head.length - GAP.length) - 1);
  return `${head}${GAP}${tailAt < 0 ? "" : text.slice(tailAt + 1)}`.trim();
}
