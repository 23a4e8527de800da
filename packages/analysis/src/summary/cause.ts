// An error without all that differs between two runs which fail for one reason.
import { rootCauseOf } from "../rules/shared/cause.ts";

/** An error's cause is at its end. This bounds what the patterns below can take. */
const MOST_CHARACTERS = 2000;

const CODES = [
  // At the start of a clause, and before its message. Elsewhere such a word may name an operation.
  /(?<=^|[:,] |\berror )(?:[A-Z][a-z]+\.?[A-Z][\w.]*|[A-Z]{2,}[a-z]+[A-Z]\w*|Throttling|Forbidden|Unauthorized)(?=: |$)/g,
  // As a field.
  /(?<=[Cc]ode ?[=:] ?"?)[A-Z][A-Za-z._]+/g,
  // After the message, as Google's APIs have it.
  /(?<=Error \d{3}: .*, )[a-z][A-Za-z]+$/g,
];
/** The name of a field, or a code that every error may have. */
const NO_CODE = /^(?:\w*(?:Request|Host|Trace|Correlation)I[Dd]|(?:Status|Error)(?:Code|Message)|Unknown\w*)$/;

const STATUS = /\b(?:status|HTTP|error)(?: ?code)?\W{1,3}([45]\d\d)\b/i;
/** What is quoted, in brackets or masked; a path or an address; a word with a digit in it. */
const PARTICULARS = /"[^"]*"|(?<!\w)'[^']*'|\([^()]*\)|\[[^\]]*\]|\*{3}|\S*(?:[/@]|\w[._]\w)[^\s:,]*|\b[\w-]*\d[\w-]*/g;
const KEYWORD = /^(?:for_each|depends_on|(?:lifecycle\.)?prevent_destroy|i\/o)$/;
/** What a caller was doing, which names the resource, its type or its request. */
const DOING =
  /^(?:(?:error|failed|failure)(?: when| while| on)? )?[a-z]+ing\b|^(?:failed|unable|could not) (?:to )?\w+|^error$|^(?:get|put|post|patch|delete|head) …$/i;

export function withoutParticulars(error: string): string {
  const end = error.slice(-MOST_CHARACTERS);
  const status = STATUS.exec(end)?.[1];
  return end
    .replace(PARTICULARS, (found) => (found === status || KEYWORD.test(found) ? found : "…"))
    .replace(/…(?:[\s:,=-]*…)+/g, "…");
}

export function causeOf(error: string): string {
  const codes = CODES.flatMap((pattern) => error.slice(-MOST_CHARACTERS).match(pattern) ?? []);
  const code = codes.findLast((each) => !NO_CODE.test(each));
  if (code) return code;
  const clauses = withoutParticulars(error)
    .split(": ")
    // A mask may have taken the bracket that closes this one.
    .map((clause) => clause.replace(/ \(.*/, ""))
    .filter((clause) => /\w/.test(clause) && clause !== "exit status …");
  const first = clauses.findIndex((clause) => !DOING.test(clause) || STATUS.test(clause));
  return rootCauseOf(clauses.slice(first).join(": ")).replace(/[.,…\s]+$/, "");
}
