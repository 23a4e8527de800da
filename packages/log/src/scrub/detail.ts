// A diagnostic's detail is where providers quote values, so none of its sentences leaves. But many keep the cause there,
// under a summary such as "Client Error". These few things that it may name are known to be no value.
import { unescapeGo } from "../text/go-string.ts";
import type { Scrubber } from "./scrubber.ts";

const SEARCHED_LENGTH = 2048;
/** A quoted string, or the word that is labelled as a secret. */
const VALUE = /"(?:[^"\\]|\\.)*"?|\B'[^']*'|`[^`]*`|(?<=(?:pass(?:word|phrase)?|secret|token|key|pin)[:=] ?)\S+/gi;
const STATUS =
  /(?:\b(?:status(?: ?code)?|HTTP(?:\/[\d.]{1,3})?|error|response(?: code)?)[ :=]{1,3}|^\[|^Code: )([45]\d\d)(?![\w-]|\.\w)/i;
const CODE = /(?<=^|: |api error )[A-Z][a-z]+(?:[._]?[A-Z][A-Za-z]{1,30}){1,3}(?=: )/g;
const OF_FAILURE =
  /Denied|Not[A-Z]|No[A-Z]|Invalid|Exceed|Exist|Expired|Conflict|Forbidden|Unauthori|Throttl|InUse|Exception/;
const PHRASES = [
  "connection refused",
  "connection reset by peer",
  "no such host",
  "no route to host",
  "network is unreachable",
  "i/o timeout",
  "TLS handshake timeout",
  "context deadline exceeded",
  "certificate signed by unknown authority",
  "certificate has expired",
  "no such file or directory",
  "executable file not found",
  "permission denied",
  "insufficient privileges",
  "invalid token",
  "already exists",
  "quota exceeded",
  "rate limit exceeded",
];

/** A status, an error code and a fixed phrase, as far as this line has them. */
export function causeIn(detail: string, scrub: Scrubber): string | undefined {
  if (scrub.strict) return undefined;
  const text = unescapeGo(detail.slice(0, SEARCHED_LENGTH)).replace(VALUE, '""');
  const status = STATUS.exec(text)?.[1];
  // The allow-list has the last word on a code.
  const code = text.match(CODE)?.find((word) => OF_FAILURE.test(word) && scrub.freeText(word) === word);
  const lower = text.toLowerCase();
  const phrase = PHRASES.find((each) => lower.includes(each.toLowerCase()));
  return [status && `status ${status}`, code, phrase].filter(Boolean).join(", ") || undefined;
}
