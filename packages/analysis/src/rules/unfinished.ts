// What was being worked on when the log ended, or is now in a run that goes on.

import { sort } from "d3-array";
import { lengthOf } from "../run/intervals.ts";
import { isRunning, isWhole } from "../run/run-tree.ts";
import { addressOf, isInferred, numberOf, stepOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { adviseIfPrompt, failureMatch, killOf, openOf, triage } from "./shared/failure.ts";
import { namesOf } from "./shared/names.ts";
import { complaintOf } from "./shared/quote.ts";

/** A step that logs nothing while it waits ends the log, and so seems to have taken no time. */
const SILENT_US = 1e6;

/** As in the stall alert, what blocks most comes first. A save does before all else, since the rest wait for it. */
const byBlocking = (open: TreeSpan[]): TreeSpan[] =>
  sort(
    open,
    (span) => stepOf(span) !== "state_save",
    (span) => -(numberOf(span, "terraform.blocked.count") ?? 0),
  );

export const unfinished = defineRule({
  id: "unfinished",
  kind: "unfinished",
  quotes: true,
  find(evidence) {
    const { run } = evidence;
    const { stuck } = triage(evidence);
    const [span, ...others] = isRunning(run) ? byBlocking(stuck) : stuck;
    if (!span) return [];
    const complaint = span.type === "provider_init" && complaintOf(run, textOf(span, "terraform.provider"));
    const facts = {
      open: openOf(evidence, span),
      others: namesOf(new Set(others.map(addressOf))),
      ...(complaint && { quote: complaint }),
      line: span.line,
      kill: killOf(run),
      justBegun: lengthOf(span) < SILENT_US,
      mayPredateLog: isInferred(span) && span.startUs - run.span.startUs < SILENT_US && !isWhole(run),
    };
    return [{ ...failureMatch(evidence, span, facts), advice: adviseIfPrompt(span) }];
  },
});
