// A provider's process did not start, outside any vertex.

import { lengthOf, toMs } from "../run/intervals.ts";
import { textOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { failureMatch } from "./shared/failure.ts";
import { complaintOf } from "./shared/quote.ts";

export const launchFailure = defineRule({
  id: "launch_failure",
  kind: "failure",
  find(evidence, earlier) {
    const { run } = evidence;
    if (earlier.length > 0 || textOf(run.span, "terraform.result") !== "failure") return [];
    const span = run.ofType("provider_init").find(({ error }) => error !== undefined);
    if (!span) return [];
    const facts = {
      provider: textOf(span, "terraform.provider") ?? "",
      ms: toMs(lengthOf(span)),
      timedOut: textOf(span, "error.type") === "timeout",
      quote: complaintOf(run, textOf(span, "terraform.provider")),
    };
    return [failureMatch(evidence, span, facts)];
  },
});
