// The allow-list for the text of errors and panics. A secret need have no shape, so a word leaves only if it is known
// to be harmless, and stands where no value does.
import { withoutCodes } from "./codes.ts";
import { isHarmless, isHarmlessAfter } from "./harmless.ts";
import { MASK } from "./mask.ts";
import { isBareUrl, withoutValues } from "./values.ts";

/** A word is judged whole, up to a space, so that no piece of a password passes for a word of its own. */
const WORD = /[^\s"]+/g;
const OPENINGS = [/^/, /^[('[{:]/, /^[('[{]{2}/];
const CLOSINGS = [/$/, /[.,:;!?]$/, /[')\]}][.,:;]?$/, /[')\]}.]{1,3}[.,:;]?$/];
/** What stands between the strings of a JSON object, or beside a quote. */
const PUNCTUATION = /^(?:[{}[\](),:;.']|\*\*\*){1,100}$/;
const BEFORE_LENGTH = 80;

/** `isKnownName` tells the words that this run has shown to be harmless. */
export function allowedText(original: string, isKnownName: (word: string) => boolean): string {
  const text = withoutCodes(withoutValues(original, isKnownName));

  function mayLeave(word: string, before: string): boolean {
    if (word === MASK || isKnownName(word)) return true;
    if (isBareUrl(word) || isHarmlessAfter(before, word) || isHarmless(word)) return true;
    const [, name, value = ""] = /^([A-Za-z]\w+)=(.*)$/.exec(word) ?? [];
    return name !== undefined && isHarmless(name) && (/^[[{]?$/.test(value) || mayLeave(value, `${name}=`));
  }

  function allowed(whole: string, at: number): string {
    const before = text.slice(Math.max(0, at - BEFORE_LENGTH), at);
    const isBesideQuote = before.endsWith('"') || text[at + whole.length] === '"';
    if (PUNCTUATION.test(whole) && (whole.length <= 2 || isBesideQuote || whole.includes(MASK))) return whole;
    for (const opening of OPENINGS.flatMap((pattern) => pattern.exec(whole)?.[0] ?? [])) {
      const rest = whole.slice(opening.length);
      for (const word of new Set(CLOSINGS.map((closing) => rest.replace(closing, "")))) {
        if (word && mayLeave(word, before + opening)) return whole;
      }
    }
    const [opening = "", closing = ""] = /^\(.*\)[,:;.]?$/.test(whole)
      ? "()"
      : [/^'/.exec(whole)?.[0], /'(?=[,:;.]?$)/.exec(whole)?.[0]];
    return opening + MASK + closing + (/[,:;]$/.exec(whole)?.[0] ?? "");
  }

  return text.replace(WORD, allowed).replace(/\*\*\*(?:,? \*\*\*)+/g, MASK);
}
