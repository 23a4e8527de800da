// A one-time code is five digits or more, often in groups. Each group would pass for a small number, and the whole may
// happen to be as round as a limit.
import { MASK } from "./mask.ts";

const DIGITS = /(?<![\w.:/])\d{1,10}(?:[ -]\d{1,10}){0,20}(?![\w%/]|[.:-]\d)/g;
const SHORTEST_CODE = 5;
const BEFORE_LENGTH = 40;
const BEFORE_LIMIT =
  /(?:\b(?:limit\w*|quota|max\w*|min(?:imum)?|most|least|than|exceed\w*|range|between|size|length|capacity|ports?|timeout|up to)\b[^.;]*|[<>]=? ?)$/i;
const UNIT =
  /^ ?(?:[KMGT]i?B|bytes|char(?:acter)?s|(?:milli)?seconds|ms|items|entries|records|objects|requests|IOPS)\b/;
const DATE = /^20\d\d-[01]\d-[0-3]\d$/;
/** A client gives a status, and then its line or the start of its body, which repeats it. */
const REPEATED_STATUS = /^([45]\d\d) \1$/;

/** What stays has yet to pass the allow-list, word by word. */
export const withoutCodes = (text: string): string =>
  text.replace(DIGITS, (digits: string, at: number) => {
    if (digits.replace(/\D/g, "").length < SHORTEST_CODE || DATE.test(digits) || REPEATED_STATUS.test(digits))
      return digits;
    const before = text.slice(Math.max(0, at - BEFORE_LENGTH), at);
    const isMeasure =
      /^\d+(?:-\d+)?$/.test(digits) &&
      !/\b(?:code|pin|otp)\b\W*(?:is )?$/i.test(before) &&
      (BEFORE_LIMIT.test(before) || UNIT.test(text.slice(at + digits.length)));
    return isMeasure ? digits : MASK;
  });
