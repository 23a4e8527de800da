// Reads OTLP/JSON as any other program would, with none of tfwalk's code.

const plain = (value) => {
  if (value.arrayValue) return (value.arrayValue.values ?? []).map(plain);
  return value.intValue === undefined ? Object.values(value)[0] : Number(value.intValue);
};
const attributesOf = (list = []) => Object.fromEntries(list.map(({ key, value }) => [key, plain(value)]));

/** Every span of the requests in `text`, one request a line, with plain `attributes` and `resource`. */
export function spansOf(text) {
  const groups = text.split("\n").flatMap((line) => (line ? JSON.parse(line).resourceSpans : []));
  return groups.flatMap((group) =>
    group.scopeSpans
      .flatMap((scope) => scope.spans)
      .map((span) => {
        const attributes = attributesOf(span.attributes);
        return {
          ...span,
          attributes,
          type: attributes["terraform.span.type"],
          resource: attributesOf(group.resource.attributes),
          startMs: Number(BigInt(span.startTimeUnixNano) / 1000n) / 1000,
          endMs: Number(BigInt(span.endTimeUnixNano) / 1000n) / 1000,
        };
      }),
  );
}

/** In the order in which they began. */
export const runsOf = (spans) => spans.filter((span) => span.type === "run").sort((a, b) => a.startMs - b.startMs);
