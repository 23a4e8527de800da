import { createReadStream, readFileSync } from "node:fs";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { describe, expect, it } from "vitest";
import { spansOf } from "../../../../test/support/spans.ts";
import { encodeLines } from "../../src/otlp/encode.ts";
import { isSavedTrace, readTrace } from "../../src/otlp/read-trace.ts";
import { readableSpans } from "../../src/otlp/readable-span.ts";
import { batchOf, sample, span } from "./sample.ts";

const textOf = (batch) => [...encodeLines(batch)].join("");

async function read(content, chunkSize = 1 << 20, options = {}) {
  const bytes = Buffer.from(content);
  const warnings = [];
  const batches = [];
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  for await (const batch of readTrace(chunks(), (warning) => warnings.push(warning), options)) batches.push(batch);
  return { batches, warnings };
}

describe("a saved trace", () => {
  it("gives back every span, folded or not, in order", async () => {
    expect((await read(textOf(sample), 7)).batches).toEqual([sample]);
  });

  it("is read the same as tfwalk's own, whose side field still cannot be damaged unnoticed", async () => {
    const readOwn = (text) => read(text, 1 << 20, { isOwn: true });
    expect((await readOwn(textOf(sample))).batches).toEqual([sample]);
    const request = JSON.parse(textOf(sample));
    const packed = Buffer.from(request.tfwalk.detail, "base64");
    packed[packed.length >> 1] ^= 1;
    request.tfwalk.detail = packed.toString("base64");
    await expect(readOwn(JSON.stringify(request))).rejects.toThrow("cannot be read");
  });

  it("opens in format 1", async () => {
    expect((await read(readFileSync(new URL("fixtures/trace-v1.jsonl", import.meta.url)))).batches).toEqual([sample]);
  });

  it("shows another program what the SDK would send it, and no folded span", () => {
    const bySdk = Buffer.from(JsonTraceSerializer.serializeRequest(readableSpans([sample]))).toString();
    const shown = (text) =>
      spansOf(text).map((each) => ({
        place: [each.traceId, each.spanId, each.parentSpanId, each.startTimeUnixNano, each.endTimeUnixNano],
        content: [each.name, each.kind, each.attributes, each.resource, each.status.code ?? 0, each.status.message],
        events: (each.events ?? []).map((event) => [event.name, event.timeUnixNano, event.attributes]),
        links: (each.links ?? []).map((link) => [link.traceId, link.spanId]),
      }));
    expect(shown(textOf(sample))).toEqual(shown(bySdk));
    expect(shown(textOf(sample))).toHaveLength(3);
  });

  it("keeps each line under the Collector's 1 MiB", async () => {
    const attributes = { text: "x".repeat(900) };
    const spans = Array.from({ length: 6000 }, (_, n) => span(n + 2, n % 3 ? { attributes } : { folded: true }));
    const lines = [...encodeLines(batchOf(spans))];
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(1 << 20);
    expect((await read(lines.join(""))).batches.flatMap((batch) => batch.spans)).toEqual(spans);
  });

  const text = textOf(sample);
  it.each([
    ["CRLF and blank lines", text.replaceAll("\n", "\r\n\r\n")],
    ["a byte-order mark", `\ufeff${text}`],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["its keys in another order", JSON.stringify({ tfwalk: {}, ...JSON.parse(text) })],
    ["a list around it", JSON.stringify([JSON.parse(text)], null, 2)],
    ["no last newline", text.trim()],
    ["indentation", `${JSON.stringify(JSON.parse(text), null, 2)}\n`],
  ])("reads the same with %s", async (_, content) => {
    expect(isSavedTrace(Buffer.from(content))).toBe(true);
    expect(await read(content, 301)).toEqual({ batches: [sample], warnings: [] });
  });

  it("leaves out a last line that was cut off, and says so", async () => {
    const { batches, warnings } = await read(text + text.slice(0, 100));
    expect(batches).toEqual([sample]);
    expect(warnings).toEqual(["the last request, at line 2, is cut off and was left out"]);
  });

  it.each([
    ["a damaged line", `${text}{"resourceSp\n${text}`, /line 2 is not JSON/],
    ["a bad id", text.replace('"spanId":"0', '"spanId":"z'), /line 1 .*spanId: expected 16 hex digits/],
    ["a span that ends first", text.replace(/(endTimeUnixNano":")1/, "$1"), /ends before it starts/],
    ["a later format", text.replace('"version":1', '"version":2'), /from a later tfwalk/],
    ["an endless line", `{"resourceSpans":[${" ".repeat(33 << 20)}`, /over the limit of 32 MiB/],
  ])("refuses %s", async (_, content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  it("can come from the Collector, among other programs' spans", async () => {
    const { resourceSpans } = JSON.parse(text);
    const { spans } = resourceSpans[0].scopeSpans[0];
    spans.push({ ...spans[0], name: "GET /", attributes: [] });
    const { batches } = await read(JSON.stringify({ resourceSpans }));
    expect(batches.flatMap((batch) => batch.spans.map(({ name }) => name)).sort()).toEqual(
      sample.spans.flatMap(({ name, folded }) => (folded ? [] : [name])).sort(),
    );
  });

  it("is told apart from a JSON log", () => {
    expect(isSavedTrace(Buffer.from('{"@level":"info","@message":"Terraform version: 1.15.5"}'))).toBe(false);
  });
});

it("rejects for a file that another process has removed, and leaves no error unheard", async () => {
  const stream = createReadStream(new URL("fixtures/removed.jsonl", import.meta.url));
  const reading = readTrace(stream, () => {}).next();
  expect(stream.listenerCount("error")).toBeGreaterThan(0);
  await expect(reading).rejects.toMatchObject({ code: "ENOENT" });
});
