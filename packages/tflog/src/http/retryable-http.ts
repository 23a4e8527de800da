// go-retryablehttp, as the `http` provider uses it. Only a response that is retried is logged, so the last attempt
// ends with its provider call, and has no status.
import parseDuration from "parse-duration";
import { type Facts, type RecordKind, recordKind, rpcFields, word } from "../plugin/rpc-records.ts";
import { hostField, httpRequest, httpResult, METHOD, STATUS } from "./facts.ts";

const attempt = (facts: Facts) => ({
  ...httpRequest(facts.rpc ?? "", facts),
  invocation: facts.rpc,
  silentEnd: true as const,
});

export const retryableHttp: Record<string, RecordKind> = {
  "performing request": recordKind({ ...rpcFields, method: word("method", METHOD), url: hostField }, (facts) =>
    facts.rpc ? [attempt(facts)] : [],
  ),
  "retrying request": recordKind(
    {
      ...rpcFields,
      request: (value, facts, scrub) => {
        const [method, url] = value.split(" ", 2);
        facts.method = scrub.word(method, METHOD);
        hostField(url ?? "", facts, scrub);
        facts.status = scrub.word(/\(status: (\d{3})\)$/.exec(value)?.[1], STATUS);
      },
      timeout: word("pause", /^[\d.hms]{1,30}$/),
    },
    (facts) => {
      if (!facts.rpc || !facts.method) return [];
      // The line comes before the pause. In a JSON log the pause is a number of nanoseconds.
      const delayMs = Math.round(
        parseDuration(/^\d+$/.test(facts.pause ?? "") ? `${facts.pause}ns` : facts.pause) ?? 0,
      );
      return [
        { kind: "http_end", ...httpResult(facts.rpc, facts) },
        { ...attempt(facts), delayMs },
      ];
    },
  ),
};
