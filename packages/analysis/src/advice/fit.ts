// Advice that the user could not follow, or that would do nothing, is withdrawn or replaced here for every rule.

import { canSkipRefresh } from "../measure/refreshes.ts";
import { declaredAt, downloadedCallOf } from "../measure/source.ts";
import { typeOf } from "../measure/totals.ts";
import type { AdviceId } from "../report-types.ts";
import type { Candidate, Evidence } from "../rules/rule.ts";
import type { RunTree } from "../run/run-tree.ts";
import { type TreeSpan, textOf } from "../run/span-tree.ts";

/** The advice whose subject is a block that the user would have to edit. */
const EDITS = new Set<AdviceId>([
  "read_once",
  "read_in_plan",
  "remove_depends_on",
  "simplify_expression",
  "shrink_graph",
  "narrow_listing",
  "narrow_replace_trigger",
  "skip_readiness_wait",
  "fix_connection",
  "break_cycle",
]);

/** The advice that trims a step which works. One that never got through would only fail at its next call. */
const TRIMS = new Set<AdviceId>([
  "skip_credentials_validation",
  "skip_metadata_api_check",
  "fewer_aliases",
  "check_state_size",
  "shrink_state",
]);

const gotThrough = (run: RunTree, span: TreeSpan): boolean =>
  span.error === undefined &&
  !(span.parent?.type === "vertex" && span.parent.error !== undefined) &&
  !(textOf(run.span, "terraform.result") === "incomplete" && span.endUs >= run.span.endUs);

/** An import is read whatever `-refresh` says. */
function isMostlyImports({ spans }: RunTree, span: TreeSpan): boolean {
  const calls = (name: string) => spans.filter((each) => each.name === name && typeOf(each) === typeOf(span)).length;
  return calls("ImportResourceState") > calls("ReadResource") / 2;
}

export function withFittingAdvice({ run, configuration }: Evidence, found: Candidate): Candidate {
  const { advice, rule, facts, span } = found;
  if (advice?.id === "skip_refresh" && (!canSkipRefresh(run) || (span && isMostlyImports(run, span))))
    return { ...found, advice: undefined };
  if (advice && TRIMS.has(advice.id) && span && !gotThrough(run, span)) return { ...found, advice: undefined };
  if (!advice || !EDITS.has(advice.id)) return found;
  const block = advice.subject ?? rule.causeName?.(facts);
  const call = block && downloadedCallOf(run, configuration, block);
  if (!call) return { ...found, advice: { ...advice, subject: block } };
  return {
    ...found,
    advice: { ...advice, id: "change_module_call", subject: call },
    source: declaredAt(configuration, call),
    facts: { ...facts, remedy: { id: "change_module_call", call, block, insteadOf: advice.id } },
  };
}
