/** Most of a span's lists hold one item, and a first `push` makes room for seventeen. An empty list is left as it is. */
export function appended<Item>(list: readonly Item[], item: Item): readonly Item[] {
  if (list.length === 0) return [item];
  (list as Item[]).push(item);
  return list;
}

/** One empty list for all that have nothing. It is not frozen, since V8 would then see two kinds of list in every loop. */
export const NONE: readonly never[] = [];
