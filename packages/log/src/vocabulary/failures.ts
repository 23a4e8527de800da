// How Terraform and Go word what went wrong.

/** Only since 1.1 does a line always say which vertex failed. */
export const logsVertexErrors = (version: string | undefined): boolean =>
  version !== undefined && !/^(?:0|1\.0)\./.test(version);

export const wasInterrupted = (exitError: string | undefined): boolean => exitError === "signal: interrupt";
export const wasKilled = (exitError: string | undefined): boolean => exitError === "signal: killed";

/** The error of a call whose provider died. */
export const lostProvider = (summary: string | undefined): boolean => summary === "Plugin did not respond";

/** Go's HTTP client begins so an error that came in place of a response. */
export function unansweredIn(summary: string): { method: string; host: string } | undefined {
  const [, verb, host] =
    /\b(Get|Post|Put|Patch|Delete|Head) "https?:\/\/([\w.-]{1,253})[^"]{0,300}": /.exec(summary) ?? [];
  return verb && host ? { method: verb.toUpperCase(), host } : undefined;
}

/** A row of a stack is a function, or this. */
export const isSourcePosition = (frame: string): boolean => /\.go:\d+$/.test(frame);
