// An error without all that differs between two runs which fail for one reason.
import { rootCauseOf } from "../rules/shared/cause.ts";

/** An error's cause is at its end. This bounds what the patterns below can take. */
const MOST_CHARACTERS = 2000;

/** AWS's SDK says which call it was, and gives a call that got no answer the status 0. */
const AWS_CALL =
  /\boperation error [^:]{1,60}: \S+, |\bhttps response error StatusCode: 0, (?:\w+ID: , )*(?:request send failed, )?/g;

/** At the start of a clause, and before its message. Elsewhere such a word may name an operation. */
const NAME =
  /(?<=^|[:,] |\berror )(?:[A-Z][a-z]+\.?[A-Z][\w.]*|[A-Z]{2,}[a-z]+[A-Z]\w*|Throttling|Forbidden|Unauthorized)(?=: |:?$)/g;
/** What tells a code from the name of a service or of a resource, such as GitHub or OrdersApi. */
const OF_FAILURE =
  /Already|Conflict|Denied|Disallowed|Duplicate|Error|Exce(?:eded|ption)|Exhausted|Exists|Expired|Fail|Fault|Forbidden|Illegal|Incorrect|Insufficient|InUse|Invalid|Limit|Malformed|Mismatch|Missing|Throttl|Timeout|Un(?:auth|avail|support)|Violation|(?:Bad|Not?|Too)[A-Z]/;

/** Where nothing but a code stands. */
const CODES = [
  /(?<=\bapi error |\bStatusCode: \d{3}, (?:\w+ID: \S*, )*)[A-Z][\w.]+(?=: |:?$)/g,
  // As a field.
  /(?<=[Cc]ode ?[=:] ?"?)[A-Z][A-Za-z._]+/g,
  // After the message, as Google's APIs have it.
  /(?<=Error \d{3}: .*, )[a-z][A-Za-z]+$/g,
];
/** The name of a field, or a code that every error may have. */
const NO_CODE = /^(?:\w*(?:Request|Host|Trace|Correlation)I[Dd]|(?:Status|Error)(?:Code|Message)|Unknown\w*)$/;

const STATUS = /(?:\b(?:status|HTTP|error)(?: ?code)?\W{1,3}|: (?=\d{3} [a-z]))([45]\d\d)\b/i;
/** What is quoted, in brackets or masked; a path or an address; a word with a digit in it. */
const PARTICULARS = /"[^"]*"|(?<!\w)'[^']*'|\([^()]*\)|\[[^\]]*\]|\*{3}|\S*(?:[/@]|\w[._]\w)[^\s:,]*|\b[\w-]*\d[\w-]*/g;
const KEYWORD = /^(?:for_each|depends_on|(?:lifecycle\.)?prevent_destroy|i\/o)$/;
/** What a caller was doing, which names the resource, its type or its request. */
const DOING =
  /^(?:(?:error|failed|failure)(?: when| while| on)? )?(?!missing|conflicting|billing|\w+thing)[a-z]+ing\b|^(?:failed|unable|could not) (?:to )?\w+|^error$|^(?:get|put|post|patch|delete|head) …$/i;

export function withoutParticulars(error: string): string {
  const end = error.slice(-MOST_CHARACTERS);
  const status = STATUS.exec(end)?.[1];
  return end
    .replace(PARTICULARS, (found) => (found === status || KEYWORD.test(found) ? found : "…"))
    .replace(/…(?:[\s:,=-]*…)+/g, "…");
}

export function causeOf(error: string): string {
  const end = error.slice(-MOST_CHARACTERS).replace(AWS_CALL, "");
  const names = end.match(NAME)?.filter((name) => OF_FAILURE.test(name)) ?? [];
  const codes = [...names, ...CODES.flatMap((pattern) => end.match(pattern) ?? [])];
  const code = codes.findLast((each) => !NO_CODE.test(each));
  if (code) return code;
  const clauses = withoutParticulars(end)
    .split(": ")
    // A mask may have taken the bracket that closes this one.
    .map((clause) => clause.replace(/ \(.*/, ""))
    .filter((clause) => /\w/.test(clause) && clause !== "exit status …");
  const first = clauses.findIndex((clause) => !DOING.test(clause) || STATUS.test(clause));
  return rootCauseOf(clauses.slice(first).join(": ")).replace(/[.,…\s]+$/, "");
}
