// Which module is best moved to a state of its own, and what would then have to cross between the two.
import { greatest, sort, sum } from "d3-array";
import { filledWalks } from "../../measure/filled-walks.ts";
import { measure } from "../../measure/measures.ts";
import { toMs } from "../../run/intervals.ts";
import { once } from "../../run/once.ts";
import type { RunTree } from "../../run/run-tree.ts";
import { nameOf, type TreeSpan } from "../../run/span-tree.ts";
import { savedIfAbsentUs } from "../../schedule/changes.ts";
import { advise, type Evidence } from "../rule.ts";
import { callIn, callsIn } from "./graph-size.ts";
import { type Names, namesOf } from "./names.ts";

interface Cut {
  call: string;
  savingMs: number;
  /** The modules and resources that refer to it, and those that it refers to. */
  usedBy: Names;
  uses: Names;
}

/** Each costs a replay. */
const TRIED = 4;
/** A cut that nothing refers to needs no change elsewhere, which is worth this much of a saving. */
const WORTH_OF_CLEAN_CUT = 1.5;

/** What a vertex belongs to, seen from the root module. A variable, a local or an output there only passes values on. */
function partOf(span: TreeSpan): string | undefined {
  const { block, resourceType, provider } = nameOf(span);
  if (provider) return undefined;
  return callIn(undefined, span) ?? (resourceType === undefined ? undefined : block);
}

/** By module call or resource of the root module, the others that it refers to. */
function referencesOf(vertices: TreeSpan[]): Map<string, Set<string>> {
  const references = new Map<string, Set<string>>();
  const seen = new Map<string, Set<TreeSpan>>();
  for (const span of vertices) {
    const part = partOf(span);
    // A destroy's edges are reversed.
    if (part === undefined || nameOf(span).destroys) continue;
    const [used, passed] = [references.get(part) ?? new Set<string>(), seen.get(part) ?? new Set<TreeSpan>()];
    references.set(part, used);
    seen.set(part, passed);
    const stack = [...span.after];
    for (let earlier = stack.pop(); earlier; earlier = stack.pop()) {
      if (passed.has(earlier) || nameOf(earlier).provider || nameOf(earlier).destroys) continue;
      passed.add(earlier);
      const other = partOf(earlier);
      if (other === undefined) for (const next of earlier.after) stack.push(next);
      else if (other !== part) used.add(other);
    }
  }
  return references;
}

export interface Cuts {
  best: Cut;
  /** It saves more but is referred to, or saves less and is not. */
  rival?: Cut;
  /** A module that would save more, were it not for references both ways. */
  tangled?: string;
}

/** Building and walking are two findings, but one cut. */
const cutsOf = once((run: RunTree): Cuts | undefined => {
  const { partsMs } = measure(run);
  const vertices = run.walks.flatMap((walk) => walk.vertices);
  const ownUs = sum(filledWalks(run), (walk) => walk.ownUs);
  const references = referencesOf(vertices);
  const all = callsIn(undefined, vertices)
    // It is no cut if next to nothing stays.
    .filter(({ members }) => members.length < vertices.length * 0.9)
    .slice(0, TRIED)
    .map(({ call, members }): Cut => {
      const [inside, share] = [new Set(members), members.length / vertices.length];
      // A replay keeps the time in which Terraform wakes vertices, which shrinks with their number too.
      const walkingUs = Math.max(
        savedIfAbsentUs(run, (span) => inside.has(span)),
        ownUs * share,
      );
      const users = [...references].flatMap(([part, used]) => (used.has(call) ? part : []));
      return {
        call,
        savingMs: toMs(walkingUs) + Math.round(partsMs.graphBuild * share),
        usedBy: namesOf(sort(users)),
        uses: namesOf(sort(references.get(call) ?? [])),
      };
    });
  // With references both ways, neither state could be planned first.
  const cuts = all.filter(({ usedBy, uses }) => usedBy.count === 0 || uses.count === 0);
  const costliest = greatest(all, ({ savingMs }) => savingMs);
  const tangled = costliest && !cuts.includes(costliest) ? costliest.call : undefined;
  const most = greatest(cuts, ({ savingMs }) => savingMs);
  const clean = greatest(
    cuts.filter(({ usedBy }) => usedBy.count === 0),
    ({ savingMs }) => savingMs,
  );
  if (!most || !clean || clean === most || !advise("shrink_graph", clean.savingMs))
    return most && { best: most, tangled };
  return clean.savingMs * WORTH_OF_CLEAN_CUT >= most.savingMs
    ? { best: clean, rival: most, tangled }
    : { best: most, rival: clean, tangled };
});

/** What a rule that blames the graph's size advises. With no module to move, half of the graph costs about half. */
export function adviseOnSize({ run, isShown }: Evidence, rule: string, stakeMs: number) {
  const cuts = isShown?.(rule, stakeMs) === false ? undefined : cutsOf(run);
  return { cuts, advice: advise("shrink_graph", cuts?.best.savingMs ?? Math.round(stakeMs / 2), cuts?.best.call) };
}
