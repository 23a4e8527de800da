// Go wraps an error in what each caller was doing, so errors of one cause differ at the start and agree at the end.

/** A shorter ending, such as "exit status 1" or "connection refused", is shared by errors of many causes. */
const MIN_WORDS = 5;
const ERROR_CODE = /(?:^| )([A-Z][a-z]+[A-Z.][\w.]+|Throttling|Forbidden|Unauthorized)$/;

/** The last clause with the code before it, if that says enough. Otherwise the whole error. */
export function rootCauseOf(error: string): string {
  const clauses = error.split(": ");
  const last = clauses.at(-1) ?? "";
  const code = ERROR_CODE.exec(clauses.at(-2) ?? "")?.[1];
  const words = last.match(/\b[A-Za-z]{2,}\b/g)?.length ?? 0;
  if (words < (code ? 2 : MIN_WORDS)) return error;
  return code ? `${code}: ${last}` : last;
}

const HOST = /\b\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5}(?=->))?/g;
const DURATION = /\b(?:\d+(?:\.\d+)?(?:[nµm]s|[hms]))+\b/g;

/** What a long error ends with, as the thing that it is about. */
const LAST_NAME = /(?<=.{40}: )[a-z]+(?:_[a-z\d]+)+$/;

/** The same for the errors of several resources that differ only in an IP address, their own port, a time or a name. */
export const formOf = (error: string): string =>
  error.replace(HOST, "IP").replace(DURATION, "0s").replace(LAST_NAME, "a_name");

/** Errors of one form, with `…` for each word that they differ in. */
export function sharedWordsOf(errors: string[]): string {
  const [first = [], ...others] = [...new Set(errors)].map((error) => error.split(" "));
  return first
    .map((word, at) => (others.every((each) => each[at] === word) ? word : word.replace(/^.*?(?=[:,]?$)/, "…")))
    .join(" ");
}
