// Vertices that failed, as one finding for each cause.

import { groups } from "d3-array";
import { lengthOf, toMs } from "../run/intervals.ts";
import { addressOf, type TreeSpan } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { formOf, rootCauseOf, sharedWordsOf } from "./shared/cause.ts";
import { failureMatch, stopOf, triage } from "./shared/failure.ts";
import { namesOf } from "./shared/names.ts";
import { answersOf } from "./shared/work.ts";

const ERRORS_SHOWN = 3;

const errorOf = (span: TreeSpan): string => span.error?.replaceAll(addressOf(span), "") ?? "";

/** From 0.14 to 1.0 an error is its block's. */
const withInstances = (span: TreeSpan) => [span, ...span.children.filter(({ type }) => type === "vertex")];

export const resourceFailure = defineRule({
  id: "resource_failure",
  kind: "failure",
  quotes: true,
  find: (evidence) =>
    groups(triage(evidence).failed, (span) => rootCauseOf(formOf(errorOf(span))))
      .slice(0, ERRORS_SHOWN)
      .map(([, spans]) => {
        const span = spans[0] as TreeSpan;
        const lost = evidence.losses.filter(({ owner }) => owner === span);
        const isAlike = spans.every((each) => formOf(errorOf(each)) === formOf(errorOf(span)));
        const { lastCall, ...stop } = stopOf(evidence.run, span);
        // That the error came from a call to the provider goes without saying.
        const isNews =
          lastCall && !evidence.run.spans.some(({ type, name }) => type === "rpc" && name === lastCall.name);
        const match = failureMatch(evidence, span, {
          failed: namesOf(new Set(spans.map(addressOf))),
          ms: toMs(lengthOf(span)),
          error:
            span.error &&
            (isAlike
              ? sharedWordsOf(spans.map((each) => each.error ?? ""))
              : sharedWordsOf(spans.map((each) => rootCauseOf(errorOf(each))))),
          answers: lost.length > 1 ? answersOf(lost) : undefined,
          stop: { ...stop, lastCall: isNews ? lastCall : undefined },
        });
        return { ...match, members: spans.flatMap(withInstances) };
      }),
});
