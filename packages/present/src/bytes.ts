import prettyBytes from "pretty-bytes";

export const bytes = (count: number): string =>
  prettyBytes(count, { binary: true, maximumFractionDigits: count < 2 ** 30 ? 0 : 1 });
