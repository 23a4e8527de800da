// Which spans have a row, given what is folded and what is searched for.
import type { PageRun, PageSpan, SpanIndex } from "@tfwalk/present/page/page-types";
import { sort } from "d3-array";
import { useMemo, useState } from "preact/hooks";
import type { Parameters } from "./address.ts";
import { keyOf } from "./span-key.ts";

export interface OutlineRow {
  index: SpanIndex;
  span: PageSpan;
  depth: number;
  /** The row above it in the tree, which is not its parent where that is hidden. */
  holder?: SpanIndex;
  /** Absent where there is nothing to fold. */
  expanded?: boolean;
  /** Shown only because a match lies under it. */
  context: boolean;
}

type Matches = Set<SpanIndex> | undefined;

function ancestorsOf({ spans }: PageRun, indexes: Iterable<SpanIndex>): Set<SpanIndex> {
  const ancestors = new Set<SpanIndex>();
  for (const index of indexes) {
    for (let up = spans[index]?.parent; up !== undefined && !ancestors.has(up); up = spans[up]?.parent)
      ancestors.add(up);
  }
  return ancestors;
}

/** The rows under each row. The selected span is not hidden for being minor. */
function treeOf(run: PageRun, matches: Matches, showMinor: boolean, selected?: SpanIndex) {
  const ancestors = ancestorsOf(run, matches ?? []);
  const children: SpanIndex[][] = run.spans.map(() => []);
  const holders: (SpanIndex | undefined)[] = [];
  const kept: boolean[] = [];
  for (const [index, { parent, minor }] of run.spans.entries()) {
    const underMatch = matches !== undefined && parent !== undefined && kept[parent] === true && !ancestors.has(parent);
    kept[index] = !matches || matches.has(index) || ancestors.has(index) || underMatch;
    const hasRow = kept[index] && (!minor || showMinor || index === selected || matches?.has(index) || underMatch);
    const holder = parent === undefined ? undefined : holders[parent];
    holders[index] = hasRow ? index : holder;
    if (hasRow && holder !== undefined) children[holder]?.push(index);
  }
  return { ancestors, children };
}

/** The way to the selected span is opened at each new `occasion`. */
export function useOutline(
  run: PageRun,
  place: Parameters,
  matches: Matches,
  selected: SpanIndex | undefined,
  occasion: unknown,
) {
  const { spans, mainWalk } = run;
  const keyAt = (index: SpanIndex) => keyOf(spans[index] as PageSpan);
  // By key, since a live run's spans change their indexes. A filter has its own, so clearing it puts things back.
  const [unfiltered] = useState(new Map<string, boolean>());
  const [lastFold, setLastFold] = useState({});
  const opened = useMemo(() => {
    const opened = matches ? new Map<string, boolean>() : unfiltered;
    const isListed = selected !== undefined && matches?.has(selected) !== false;
    for (const index of ancestorsOf(run, isListed ? [selected] : [])) opened.set(keyAt(index), true);
    return opened;
  }, [occasion]);
  // A walk stays open when a later one becomes the main one.
  if (mainWalk !== undefined && !unfiltered.has(keyAt(mainWalk))) unfiltered.set(keyAt(mainWalk), true);
  const { ancestors, children } = useMemo(() => treeOf(run, matches, place.minor === "1", selected), [run, occasion]);

  const rows = useMemo(() => {
    // Every walk has a critical path. That of the main one comes first, and the others stay folded.
    const isOtherWalk = (index: SpanIndex) => !place.q && spans[index]?.parent === 0 && index !== mainWalk;
    const isOpen = (index: SpanIndex) =>
      opened.get(keyAt(index)) ?? (index === 0 || (ancestors.has(index) && !isOtherWalk(index)));
    const rows: OutlineRow[] = [];
    const stack: Pick<OutlineRow, "index" | "depth" | "holder">[] = matches?.size === 0 ? [] : [{ index: 0, depth: 0 }];
    for (let next = stack.pop(); next; next = stack.pop()) {
      const { index, depth, holder } = next;
      const under = children[index] ?? [];
      const expanded = under.length > 0 ? isOpen(index) : undefined;
      const context = ancestors.has(index) && !matches?.has(index);
      rows.push({ index, depth, holder, span: spans[index] as PageSpan, expanded, context });
      for (const child of expanded ? sort(under, (each) => spans[each]?.start).reverse() : [])
        stack.push({ index: child, depth: depth + 1, holder: index });
    }
    return rows;
  }, [children, lastFold]);

  function fold(index: SpanIndex, open: boolean): void {
    opened.set(keyAt(index), open);
    setLastFold({});
  }
  return { rows, fold };
}
