// Runs written out by hand, with times in seconds, so that each test can state its answer.
import { analyse } from "../../present/src/report/analyse.ts";
import { collectRuns } from "../src/run/collect.ts";

const EPOCH_US = 1_700_000_000_000_000;
export const at = (seconds) => EPOCH_US + Math.round(seconds * 1e6);
let serial = 0;

export function span(type, name, start, end, attributes = {}, children = [], rest = {}) {
  const spanId = (++serial).toString(16).padStart(16, "0");
  const own = {
    traceId: "a".repeat(32),
    spanId,
    type,
    name,
    startUs: at(start),
    endUs: at(end),
    events: [],
    links: [],
  };
  return { ...own, attributes: { "terraform.log.line": serial, ...attributes }, children, ...rest };
}

export function resource(address, start, end, { after = [], children = [], attributes = {}, ...rest } = {}) {
  const type = address.replace(/^(module\.\w+\.)*(data\.)?/, "").split(".")[0];
  const facts = {
    "terraform.vertex.kind": "resource",
    "terraform.outcome": rest.error ? "error" : "ok",
    "terraform.address": address,
    "terraform.resource.type": type,
    "terraform.provider": type.split("_")[0],
    "terraform.action": "create",
  };
  return span("vertex", address, start, end, { ...facts, ...attributes }, children, { after, ...rest });
}

export const vertex = (kind, name, start, end, { after = [], children = [] } = {}) =>
  span("vertex", name, start, end, { "terraform.vertex.kind": kind, "terraform.outcome": "ok" }, children, { after });

export const step = (kind, start, end, attributes = {}) =>
  span("step", kind, start, end, { "terraform.step": kind, ...attributes });

export const init = (provider, start, end, attributes = {}) =>
  span("provider_init", `init ${provider}`, start, end, { "terraform.provider": provider, ...attributes });

export const rpc = (provider, start, end, children = []) =>
  span("rpc", "ApplyResourceChange", start, end, { "terraform.provider": provider }, children);

export const http = (name, start, end, attributes = {}) => span("http", name, start, end, attributes);

/** A walk that ends, as Terraform's do, with a root that waits on everything. */
export function walk(name, start, end, children) {
  const vertices = children.filter((child) => child.type === "vertex");
  const root = vertex("other", "root", end, end, { after: vertices.map((each) => each.name) });
  return span("walk", `walk ${name}`, start, end, { "terraform.walk": name }, [...children, root]);
}

export function run(end, children, attributes = {}, rest = {}) {
  const facts = {
    "terraform.tool": "terraform",
    "terraform.version": "1.9.8",
    "terraform.command": "apply",
    "terraform.result": "success",
    "terraform.parallelism": 10,
  };
  return span("run", "terraform apply", 0, end, { ...facts, ...attributes }, children, rest);
}

/** What a wrapper adds to a run's span. Each sample is its end, and its `terraform.usage.*` figures since the last. */
export function sampled(totals, samples = [], events = []) {
  const named = (figures) =>
    Object.fromEntries(Object.entries(figures).map(([key, value]) => [`terraform.usage.${key}`, value]));
  const usage = samples.map(([end, figures], index) => ({
    name: "usage",
    timeUs: at(end),
    attributes: named({ duration_ms: (end - (samples[index - 1]?.[0] ?? 0)) * 1000, ...figures }),
  }));
  return { attributes: named(totals), events: [...usage, ...events] };
}

export const apply = (end, vertices, attributes = {}, rest = {}) =>
  run(end, [walk("apply", 0, end, vertices)], attributes, rest);

/** Independent resources of equal length, as `slots` slots work through them. */
export function batches(count, seconds, slots, more = () => ({})) {
  return Array.from({ length: count }, (_, index) => {
    const start = Math.floor(index / slots) * seconds;
    return resource(`aws_thing.t[${index}]`, start, start + seconds, more(start, index));
  });
}

/** Flattens a tree. `after` is written as names of siblings. */
export function batchOf(root) {
  const spans = [root];
  for (const parent of spans) {
    const ids = new Map(parent.children.map((child) => [child.name, child.spanId]));
    for (const child of parent.children) {
      spans.push({ ...child, parentSpanId: parent.spanId, after: child.after?.map((name) => ids.get(name)) });
    }
  }
  return { runId: root.spanId, resource: {}, spans: spans.map(({ children, ...rest }) => rest) };
}

export const runsOf = (...roots) => collectRuns(roots.map(batchOf));
export const analysisOf = async (root, settings) => analyse((await runsOf(root))[0], 1, { parallelism: settings });

/** As `--json` prints it. */
export const reportOf = async (root, settings) => JSON.parse(JSON.stringify((await analysisOf(root, settings)).report));
