import { describe, expect, it, vi } from "vitest";
import { startFakeBackend } from "../../../test/support/fake-backend.ts";
import { MAX_WAITING_SPANS } from "../src/delivery.ts";
import { createSender, Delivery, otlpTarget } from "../src/index.ts";
import { batchOf, sample, span } from "./sample.ts";

const senderTo = (backend) => createSender(otlpTarget(backend.url, backend.env));
const many = (count) => batchOf(Array.from({ length: count }, (_, n) => span(n + 2)));
const patience = () => AbortSignal.timeout(30_000);

describe("the target", () => {
  it.each([
    ["http://jaeger:4318", {}, { protocol: "http/protobuf", url: "http://jaeger:4318/v1/traces" }],
    ["https://gateway/otlp/", {}, { url: "https://gateway/otlp/v1/traces" }],
    ["http://jaeger:4318/v1/traces", {}, { url: "http://jaeger:4318/v1/traces" }],
    ["https://user:pw@gateway/otlp?key=k", {}, { label: "https://gateway/otlp" }],
    ["http://jaeger:4317", { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, { protocol: "grpc", url: "http://jaeger:4317" }],
    [undefined, { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://a/x" }, { label: "http://a/x" }],
    [undefined, { OTEL_TRACES_EXPORTER: "otlp" }, { label: "http://localhost:4318" }],
  ])("of %s and %j", (url, env, expected) => {
    expect(otlpTarget(url, env)).toMatchObject(expected);
  });

  it.each([{ OTEL_EXPORTER_OTLP_ENDPOINT: "" }, { OTEL_SDK_DISABLED: "true" }, { OTEL_TRACES_EXPORTER: "none" }])(
    "is none under %j",
    (env) => {
      expect(otlpTarget(undefined, { OTEL_EXPORTER_OTLP_ENDPOINT: "http://a", ...env })).toBeUndefined();
    },
  );

  it("refuses an unknown protocol and a URL with no scheme", () => {
    expect(() => otlpTarget("http://a", { OTEL_EXPORTER_OTLP_PROTOCOL: "thrift" })).toThrow(/expected one of/);
    expect(() => otlpTarget("localhost:4318", {})).toThrow(/http or https URL/);
  });
});

describe("a sender", () => {
  it.each([
    [200, { status: "accepted", rejected: 0 }],
    [[200, '{"partialSuccess":{"rejectedSpans":"2","errorMessage":"too old"}}'], { rejected: 2, reason: "too old" }],
    [[200, "<!doctype html>"], { status: "retry" }],
    [400, { status: "refused" }],
    [401, { status: "retry", reason: "HTTP 401" }],
    [413, { status: "too_large" }],
    [500, { status: "retry" }],
  ])("reads the answer %j", async (answer, outcome) => {
    const sender = await senderTo(await startFakeBackend(() => answer));
    expect(await sender.send([sample])).toMatchObject(outcome);
  });

  it("sends neither folded spans nor the side field", async () => {
    const backend = await startFakeBackend();
    await (await senderTo(backend)).send([sample]);
    expect(backend.accepted).toHaveLength(3);
    expect(Object.keys(JSON.parse(backend.requests[0].body))).toEqual(["resourceSpans"]);
  });
});

describe("delivery", () => {
  it("gets every span through, in order, past failures and a small size limit", async () => {
    let failures = 2;
    const backend = await startFakeBackend((spans) => (failures-- > 0 ? 500 : spans.length > 100 ? 413 : 200));
    const delivery = new Delivery(senderTo(backend));
    delivery.add(many(1500), vi.fn());
    expect(await delivery.drainTo(0, patience())).toBe(true);
    expect(backend.accepted.map(({ name }) => name)).toEqual(many(1500).spans.map(({ name }) => name));
    expect(delivery.lost).toBeUndefined();
  });

  it("counts what is refused, and goes on", async () => {
    let requests = 0;
    const backend = await startFakeBackend(() => (requests++ === 0 ? 400 : 200));
    const delivery = new Delivery(senderTo(backend));
    const onLost = vi.fn();
    delivery.add(many(600), onLost);
    await delivery.drainTo(0, patience());
    expect([delivery.lost, backend.accepted.length]).toEqual([{ count: 512, reason: "HTTP 400" }, 88]);
    expect(onLost).toHaveBeenCalled();
  });

  it("holds a bounded number of spans for a backend that never answers", async () => {
    const delivery = new Delivery(senderTo(await startFakeBackend(() => undefined)));
    delivery.add(many(MAX_WAITING_SPANS + 10), () => {});
    expect([delivery.backlog, delivery.lost.count]).toEqual([MAX_WAITING_SPANS, 10]);
    expect(await delivery.drainTo(0, AbortSignal.timeout(50))).toBe(false);
    delivery.stop();
    expect(delivery.lost.count).toBe(MAX_WAITING_SPANS + 10);
  });
});
