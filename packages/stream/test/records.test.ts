import { describe, expect, it } from "vitest";
import { decodeAllSpans, decodeLogRecord, decodeSpansRecord } from "../src/decode.ts";
import { encodeEvents, encodeSpans } from "../src/encode.ts";

const runId = "a".repeat(32);
const span = {
  traceId: runId,
  spanId: "b".repeat(16),
  name: "x",
  type: "vertex",
  startUs: 1,
  endUs: 2,
  attributes: {},
  events: [],
  links: [],
};

describe("records", () => {
  it("packs events of very unequal size into bounded records that number on from one another", () => {
    const events = Array.from({ length: 20_000 }, (_, t) => ({
      kind: "visit",
      name: "é".repeat(t < 300 ? 2000 : 5),
      t,
      line: t,
    }));
    const origin = { context: { resource: { a: 1 } }, writtenAtMs: 5 };
    const values = encodeEvents({ runId, first: 0, events, silentMs: 7 }, origin);
    const records = values.map((value) => decodeLogRecord(Buffer.from(value)).record);
    expect(Math.max(...values.map(({ length }) => length))).toBeLessThanOrEqual(256 * 1024);
    expect(records.flatMap((record) => record.events)).toEqual(events);
    expect(records.map(({ first }) => first)).toEqual(records.map((record) => record.events[0].t));
    expect(records.filter(({ context }) => context)).toEqual([records[0]]);
    expect(records.filter(({ silentMs }) => silentMs)).toEqual([records.at(-1)]);
  });

  it("keeps folded spans from an exporter, and gives history all of them in their order", () => {
    const spans = Array.from({ length: 5000 }, (_, at) => ({
      ...span,
      name: `span ${at}`,
      ...(at % 7 > 1 && { folded: true }),
    }));
    const values = encodeSpans({ runId, resource: {}, spans }).map((value) => Buffer.from(value));
    expect(values.length).toBeGreaterThan(1);
    expect(values.flatMap((value) => decodeAllSpans(value).record.spans)).toEqual(spans);
    expect(values.flatMap((value) => decodeSpansRecord(value).record.spans)).toEqual(
      spans.filter((one) => !one.folded),
    );
  });

  it.each([
    { spanId: "0".repeat(16) },
    { traceId: "xyz" },
    { endUs: 0 },
    { events: undefined },
    { attributes: { a: {} } },
  ])("refuses a span with %j, which the OTLP exporters would send or choke on", (fault) => {
    const decode = (one) => decodeSpansRecord(Buffer.from(encodeSpans({ runId, resource: {}, spans: [one] })[0]));
    expect(decode(span).record.spans).toEqual([span]);
    expect(decode({ ...span, ...fault })).toEqual({ fault: "unreadable", detail: "bad spans" });
  });
});

it("carries a run's state with its spans, for history alone", () => {
  const ids = { traceId: "a".repeat(32), spanId: "b".repeat(16) };
  const spans = [{ ...ids, name: "step", type: "step", startUs: 1, endUs: 2, attributes: {}, events: [], links: [] }];
  const used = { workspace: "prod", state: "0123" };
  const value = Buffer.from(encodeSpans({ runId: ids.traceId, resource: {}, spans, used })[0]);
  expect([decodeAllSpans(value).record.used, decodeSpansRecord(value).record.used]).toEqual([used, undefined]);
});
