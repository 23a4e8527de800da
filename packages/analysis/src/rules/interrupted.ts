// It comes before a crash: a provider that panics as it is told to stop is the lesser news.

import { sort } from "d3-array";
import { lengthOf } from "../run/intervals.ts";
import { addressOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { adviseIfPrompt, failureMatch, openOf, STOP_SLACK_US, triage } from "./shared/failure.ts";
import { namesOf } from "./shared/names.ts";

export const interrupted = defineRule({
  id: "interrupted",
  kind: "interrupted",
  quotes: true,
  find(evidence) {
    const { run } = evidence;
    const { stopped } = triage(evidence);
    if (!stopped) return [];
    // Old versions end an interrupted resource without an error, so whatever worked until the end counts too.
    const untilEnd = run.walks.at(-1)?.resources.filter((each) => each.endUs >= run.span.endUs - STOP_SLACK_US) ?? [];
    const cutShort = stopped.length > 0 && !run.coarse ? stopped : new Set([...stopped, ...untilEnd]);
    const [span, ...others] = sort(cutShort, (each) => -lengthOf(each));
    // One resource can have several spans.
    const addresses = new Set(others.map(addressOf));
    if (span) addresses.delete(addressOf(span));
    const facts = { open: span && openOf(evidence, span), others: namesOf(addresses) };
    return [{ ...failureMatch(evidence, span, facts), advice: adviseIfPrompt(span) }];
  },
});
