/** Calls `take` for each `key=value` of hclog's tail. A key with no value opens a field of several lines. */
export function readFields(text: string, from: number, take: (key: string, value: string) => void): void {
  let at = from;
  while (at < text.length) {
    const equals = text.indexOf("=", at);
    if (equals < 0) return;
    const key = text.slice(Math.max(at, text.lastIndexOf(" ", equals) + 1), equals);
    const quoted = text[equals + 1] === '"';
    const end = quoted ? closingQuote(text, equals + 2) : endOfWord(text, equals + 1);
    take(key, text.slice(equals + (quoted ? 2 : 1), end));
    at = end + 1;
  }
}

function endOfWord(text: string, from: number): number {
  const space = text.indexOf(" ", from);
  return space < 0 ? text.length : space;
}

// hclog escapes a quote but not a backslash, so a value that ends in one runs on to the next closing quote.
function closingQuote(text: string, from: number): number {
  for (let at = text.indexOf('"', from); at >= 0; at = text.indexOf('"', at + 1)) {
    if (text[at - 1] !== "\\" && (at + 1 === text.length || text[at + 1] === " ")) return at;
  }
  return text.length;
}
