// A user's own "what if this took no time" and "what if this dependency went".

import { parseName } from "@tfwalk/log/names";
import { isWithin } from "../config/address.ts";
import type { Configuration } from "../config/index.ts";
import type { WhatIfChanged, WhatIfQuestion } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs, savedIfRewiredUs } from "../schedule/changes.ts";
import { impliedEdges, without } from "./orderings.ts";

/** An address names an instance, all the instances of a block, or all that is in a module. */
function isNamed(span: TreeSpan, wanted: string): boolean {
  const { address, block } = nameOf(span);
  return (
    span.type === "vertex" && (isWithin(address, wanted) || isWithin(block, wanted) || address.startsWith(`${wanted}[`))
  );
}

function savedUs(run: RunTree, question: WhatIfQuestion, configuration?: Configuration): number | undefined {
  if ("instant" in question) {
    const spans = run.spans.filter((span) => isNamed(span, question.instant));
    return spans.length > 0 ? savedIfInstantUs(run, spans) : undefined;
  }
  const [waiter, awaited] = [parseName(question.waiter).block, parseName(question.awaited).block];
  const isAsked = (earlier: TreeSpan, later: TreeSpan) => isNamed(later, waiter) && isNamed(earlier, awaited);
  const direct = run.spans.filter((later) => later.after.some((earlier) => isAsked(earlier, later)));
  if (direct.length === 0) return undefined;
  const implied = configuration && impliedEdges(run, configuration)?.filter((edge) => !isAsked(...edge));
  const orderings = direct.map((span) => ({ waiter: nameOf(span).block, awaited: [awaited] }));
  return savedIfRewiredUs(run, without(orderings, implied));
}

/** Nothing, if the run has no such vertex or no such edge. */
export function answer(
  run: RunTree,
  question: WhatIfQuestion,
  configuration?: Configuration,
): WhatIfChanged | undefined {
  const saved = savedUs(run, question, configuration);
  return saved === undefined ? undefined : { ...question, runMs: toMs(lengthOf(run.span) - saved) };
}
