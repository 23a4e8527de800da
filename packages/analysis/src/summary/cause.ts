// An error without all that differs between two runs which fail for one reason.
import { formOf, rootCauseOf } from "../rules/shared/cause.ts";

/** At the start of a clause and before its message, or given as a field. Elsewhere such a word may name an operation. */
const CODES =
  /(?:^|[:,] |\berror )([A-Z][a-z]+(?:\.?[A-Z][A-Za-z\d]*)+|Throttling|Forbidden|Unauthorized|Conflict)(?=: |$)|\b(?:error ?)?[Cc]ode ?[=:] ?"?([A-Z][A-Za-z._]+)|Error \d{3}: .*, ([a-z]+[A-Za-z]+)$/g;
const NO_CODE = /(?:Code|I[Dd]|Name|Type|Message)$|^Unknown$/;
const STATUS = /\b(?:status|HTTP|error)(?: ?code)?\W{1,3}([45]\d\d)\b/i;
/** What a caller was doing, which names the resource or its type. */
const DOING =
  /^(?:(?:error|failed|failure)(?: when| while)? )?[a-z]+ing\b|^(?:failed|unable|error|could not) (?:to )?\w+|^error$/i;
const PARTICULARS = /"[^"]*"|(?<!\w)'[^']*'|\([^()]*\)|\[[^\]]*\]|\*{3}|\S*(?:[/@]|\w[._]\w)[^\s:,]*|\b[\w-]*\d[\w-]*/g;

export function withoutParticulars(error: string): string {
  const status = STATUS.exec(error)?.[1];
  return formOf(error)
    .replace(PARTICULARS, (found) => (found === status ? found : "…"))
    .replace(/…(?:[\s:,=-]*…)+/g, "…");
}

export function causeOf(error: string): string {
  const codes = [...error.matchAll(CODES)].flatMap((match) => match.slice(1).filter(Boolean));
  const code = codes.findLast((each) => !NO_CODE.test(each));
  if (code) return code;
  const clauses = withoutParticulars(error)
    .split(": ")
    .filter((clause) => /\w/.test(clause));
  const first = clauses.findIndex((clause) => !DOING.test(clause) || STATUS.test(clause));
  return rootCauseOf(clauses.slice(first).join(": ")).replace(/[.\s]+$/, "");
}
