// go-retryablehttp, as the `http` provider uses it. Only a response that is retried is logged, so the last attempt
// ends with its provider call, and has no status.
import { type RecordKind, recordKind, rpcFields, word } from "../plugin/rpc-records.ts";
import type { Facts } from "../plugin/state.ts";
import { httpRequest, httpResult, LONGEST_PAUSE_MS, METHOD, STATUS } from "./facts.ts";
import { urlField } from "./url.ts";

const attempt = (facts: Facts) => ({
  ...httpRequest(facts.rpc ?? "", facts),
  invocation: facts.rpc,
  silentEnd: true as const,
});

export const retryableHttp: Record<string, RecordKind> = {
  "performing request": recordKind({ ...rpcFields, method: word("method", METHOD), url: urlField }, (facts) =>
    facts.rpc ? [attempt(facts)] : [],
  ),
  "retrying request": recordKind(
    {
      ...rpcFields,
      request: (value, facts, scrub) => {
        const [method, url] = value.split(" ", 2);
        facts.method = scrub.word(method, METHOD);
        urlField(url ?? "", facts, scrub);
        facts.status = scrub.word(/\(status: (\d{3})\)$/.exec(value)?.[1], STATUS);
      },
      timeout: word("pause", /^\d[\d.]{0,14}(?:e\+\d\d)?$/),
    },
    (facts) => {
      if (!facts.rpc || !facts.method) return [];
      // The line comes before the pause, which is in nanoseconds.
      const delayMs = Math.min(Math.round(Number(facts.pause) / 1e6) || 0, LONGEST_PAUSE_MS);
      return [
        { kind: "http_end", ...httpResult(facts.rpc, facts) },
        { ...attempt(facts), delayMs },
      ];
    },
  ),
};
