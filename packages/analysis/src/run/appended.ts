/** Most of a span's lists hold one item, and a first `push` makes room for seventeen. An empty list is left as it is. */
export function appended<Item>(list: Item[], item: Item): Item[] {
  if (list.length === 0) return [item];
  list.push(item);
  return list;
}

/** One empty list for all that have nothing. Only `appended` may add to a list that can be this one. */
export const NONE: never[] = [];
