import { describe, expect, it } from "vitest";
import {
  attribute,
  begin,
  call,
  done,
  failed,
  faultsOf,
  fields,
  fixture,
  log,
  ofType,
  opening,
  plugin,
  read,
  runOf,
  settings,
  trace,
  uuid,
  walk,
} from "../../../test/support/traces.ts";
import { advance, startRun } from "../src/index.ts";
import { restoreRun, saveRun } from "../src/stored.ts";
import { unfold } from "../src/walks/index.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
const sent = (spans) => spans.filter((span) => !span.folded);
const comparable = (spans) =>
  spans.map(({ links: _links, ...span }) => span).sort((a, b) => a.spanId.localeCompare(b.spanId));

function chainOf(length) {
  const name = (index) => `x_a.link${index}`;
  const graph = Object.fromEntries(range(length).map((index) => [name(index), index > 0 ? [name(index - 1)] : []]));
  const work = range(length).flatMap((index) => [
    ...begin(index * 10, name(index)),
    ...call(index * 10 + 1, index * 10 + 8, index, "x_a"),
    ...done(index * 10 + 9, name(index)),
  ]);
  return log(opening(), walk(0, graph), work);
}

it("folds nothing in a small run", () => {
  const text = fixture("destroy.terraform-1.15");
  expect(trace(text, { detail: "auto" })).toEqual(trace(text));
});

describe("a large plan", () => {
  const name = (index) => `x_a.n${index}`;
  const visit = (atMs, index) => [
    atMs,
    "TRACE",
    `vertex "${name(index)}": starting visit (*terraform.NodePlannableResourceInstance)`,
  ];
  const work = range(3000).flatMap((index) => {
    const atMs = index * 10;
    const proof = [atMs, "TRACE", `readResourceInstanceState: reading state for ${name(index)}`];
    return [
      visit(atMs, index),
      proof,
      ...(index === 7 ? failed(atMs + 5, name(index), "no") : done(atMs + (index === 9 ? 4000 : 5), name(index))),
    ];
  });
  const text = log(
    opening('"plan"'),
    walk(0, Object.fromEntries(range(3000).map((index) => [name(index), []])), "Plan"),
    work,
  );
  const spans = trace(text, { detail: "auto" });

  it("keeps what failed or was slow, and counts the rest on the walk", () => {
    expect(ofType(sent(spans), "vertex").map((span) => span.name)).toEqual(["x_a.n7", "x_a.n9"]);
    expect(ofType(spans, "walk")[0].attributes).toMatchObject({
      "terraform.folded.count": 2998,
      "terraform.folded.ms": 2998 * 5,
    });
    expect(faultsOf(spans)).toEqual([]);
  });

  it("unfolds to the full trace", () => {
    expect(comparable(unfold(structuredClone(spans)))).toEqual(comparable(trace(text)));
  });
});

describe("a chain 20,000 deep", () => {
  const text = chainOf(20_000);
  const spans = trace(text, { detail: "auto" });

  it("has its whole critical path", () => {
    expect(attribute(ofType(spans, "walk")[0], "critical_path")).toHaveLength(20_000);
  });

  it("keeps every changed resource, in linked traces", () => {
    expect(ofType(sent(spans), "vertex")).toHaveLength(20_000);
    const parts = ofType(spans, "continuation");
    expect(parts.length).toBeGreaterThan(0);
    expect(runOf(spans).links).toEqual(parts.map(({ traceId, spanId }) => ({ traceId, spanId })));
    expect(faultsOf(spans)).toEqual([]);
    expect(comparable(unfold(structuredClone(spans)))).toEqual(comparable(trace(text)));
  });

  it("can be saved near its end", () => {
    const [batch] = read(text);
    const run = startRun(batch.runId, { resource: {} }, settings());
    advance(run, batch);
    expect(saveRun(restoreRun(saveRun(run)))).toBe(saveRun(run));
  });
});

it("follows 15,000 changes at debug level, each known only from its request", () => {
  const exchange = (atMs, id, method, type = "") => {
    const shared = `tf_req_id=${uuid(id)} tf_rpc=${method} ${type && `tf_resource_type=${type}`} rpc.method=A/B`;
    return [
      plugin(atMs, "x", fields(atMs, `HTTP Request Sent: ${shared}`)),
      plugin(atMs + 5, "x", fields(atMs + 5, `HTTP Response Received: ${shared} http.status_code=200`)),
    ];
  };
  const launch = [
    [1, "DEBUG", "provider: starting plugin: path=terraform-provider-x"],
    [2, "DEBUG", "provider: using plugin: version=5"],
  ];
  const changes = range(15_000).flatMap((index) => [
    begin(100 + index * 10, `x_a.n[${index}]`)[1],
    ...exchange(101 + index * 10, index + 1, "ApplyResourceChange", "x_a"),
  ]);
  const spans = trace(
    log(opening().slice(0, 2), walk(0).slice(1), launch, exchange(3, 0, "ConfigureProvider"), changes),
  );
  expect(["vertex", "rpc", "http"].map((type) => ofType(spans, type).length)).toEqual([15_000, 15_000, 15_001]);
  expect(faultsOf(spans)).toEqual([]);
});

it("queues 10,000 instances behind ten slots, with the one that waits for them all last", () => {
  const name = (index) => `x_a.n[${index}]`;
  const graph = {
    ...Object.fromEntries(range(10_000).map((index) => [name(index), []])),
    "x_a.last": range(10_000).map(name),
  };
  const work = range(10_000).flatMap((index) => {
    const atMs = Math.floor(index / 10) * 100;
    return [begin(0, name(index))[0], begin(atMs + 1, name(index))[1], ...done(atMs + 100, name(index))];
  });
  const spans = trace(log(opening(), walk(0, graph), work, begin(100_001, "x_a.last"), done(100_002, "x_a.last")));
  const [lastInstance, last] = ofType(spans, "vertex").slice(-2);
  expect(attribute(lastInstance, "queued_ms")).toBe(99_900);
  expect([last.links.length, last.after.length, attribute(last, "queued_ms")]).toEqual([32, 10_000, 0]);
});
