// The filter `where` holds several attributes in one field, as in `team=web, env=prod`. A comma of their own is `\,`.

export const attributesIn = (where = ""): string[] =>
  where
    .split(/(?<!\\),(?=[^,=]+=)/)
    .map((pair) => pair.replaceAll("\\,", ",").trim())
    .filter(Boolean);

const keyOf = (pair: string) => pair.split("=")[0]?.trim();

/** A run has one value for each key, so `pair` takes the place of any other of its key. */
export const withAttribute = (where: string | undefined, pair: string): string =>
  [...attributesIn(where).filter((other) => keyOf(other) !== keyOf(pair)), pair]
    .map((each) => each.replaceAll(",", "\\,"))
    .join(", ");
