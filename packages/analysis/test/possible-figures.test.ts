// No rule may give a figure that its run, or its job, could not have had.
import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { analyseJob } from "../../present/src/job/analyse-job.ts";
import { analyse } from "../../present/src/report/analyse.ts";
import { jobOf } from "../src/job/job.ts";
import { http, init, resource, run, runsOf, span, step, vertex, walk } from "./runs.ts";

function expectPossible({ findings, fixes, durationMs }) {
  for (const { title, details = [], advice, text, stakeMs = 0, savingMs = advice?.savingMs ?? 0 } of [
    ...findings,
    ...fixes,
  ]) {
    const words = [title, ...details, advice?.text, text].join(" ");
    for (const ms of [stakeMs, savingMs]) expect(ms >= 0 && ms <= durationMs, `${ms} in ${words}`).toBe(true);
    expect(Math.max(...(words.match(/\d+(?=% of)/g) ?? [])), words).toBeLessThanOrEqual(100);
    expect(words).not.toMatch(/NaN|Infinity|undefined|\s-\d/);
  }
}

it("holds for every recorded run and job", () => {
  const golden = new URL("../../../test/fixtures/golden/", import.meta.url);
  const reports = readdirSync(golden, { recursive: true })
    .filter((file) => file.endsWith(".json"))
    .map((file) => JSON.parse(readFileSync(new URL(file, golden))));
  for (const { job, runs } of reports) for (const whole of job ? [job, ...runs] : runs) expectPossible(whole);
});

const seconds = fc.constantFrom(0, 0.01, 0.5, 2, 7, 30);
const NAMES = ["aws_a.x", "aws_b.x", "data.http.x", "module.m[N].data.http.x", "helm_release.x", "github_a.x"];
const block = fc.record({
  name: fc.constantFrom(...NAMES),
  count: fc.constantFrom(1, 1, 3, 12, 30),
  each: seconds,
  // How many go at once, and whether the rest wait before their start or after it.
  atOnce: fc.constantFrom(1, 2, 10, 30),
  queuesInside: fc.boolean(),
  follows: fc.boolean(),
  calls: fc.constantFrom("none", "ReadResource", "answered", "throttled", "failed"),
});
const shape = fc.record({
  walks: fc.array(fc.record({ blocks: fc.array(block, { maxLength: 3 }), init: seconds, local: seconds }), {
    minLength: 1,
    maxLength: 2,
  }),
  steps: fc.array(fc.tuple(fc.constantFrom("state_lock", "state_read", "graph_build", "provider_install"), seconds), {
    maxLength: 3,
  }),
  save: seconds,
  level: fc.constantFrom("trace", "debug"),
  result: fc.constantFrom("success", "success", "failure", "incomplete", "cancellation"),
  // From the end of the run before. Less than nothing, and they run side by side.
  pause: fc.constantFrom(-5, 0, 3, 40),
});

function callsOf(kind, start, end) {
  if (kind === "none") return [];
  if (kind === "ReadResource") return [span("rpc", kind, start, end)];
  const status = { answered: 200, throttled: 429, failed: 500 }[kind];
  const middle = (start + end) / 2;
  return [
    http("Api.Call", start, middle, { "http.response.status_code": status, "terraform.throttled": status === 429 }),
    http("Api.Call", middle, end, { "http.response.status_code": 200, "http.request.resend_count": +(status > 200) }),
  ];
}

function walkOf(name, from, { blocks, ...before }, level) {
  const ready = from + Math.max(before.init, before.local);
  const vertices = [
    vertex("provider", "provider.aws", from, from + before.init, { children: [init("aws", from, from + before.init)] }),
    vertex("other", "local.x", from, from + before.local),
  ];
  let [end, last] = [ready, "provider.aws"];
  for (const [at, { name, count, each, atOnce, queuesInside, follows, calls }] of blocks.entries()) {
    const [base, after] = follows ? [end, [last]] : [ready, ["provider.aws"]];
    for (let index = 0; index < count; index++) {
      const stop = base + (Math.floor(index / atOnce) + 1) * each;
      const address = name.includes("N") ? name.replace("N", index) + at : `${name}${at}[${index}]`;
      const children = callsOf(calls, stop - each, stop);
      vertices.push(resource(address, queuesInside ? base : stop - each, stop, { children, after }));
      if (stop >= end) [end, last] = [stop, address];
    }
  }
  const edgeless = vertices.map((each) => ({ ...each, after: [] }));
  const attributes = { "terraform.walk": name };
  const whole =
    level === "trace" ? walk(name, from, end, vertices) : span("walk", `walk ${name}`, from, end, attributes, edgeless);
  return { whole, end };
}

function rootsOf(shapes) {
  let now = 5;
  const nextStep = (kind, length) => {
    now += length;
    return step(kind, now - length, now);
  };
  return shapes.map(({ walks, steps, save, level, result, pause }) => {
    now = Math.max(0, now + pause);
    const start = now;
    const children = steps.map(([kind, length]) => nextStep(kind, length));
    for (const [at, each] of walks.entries()) {
      const { whole, end } = walkOf(["plan", "apply"][at], now, each, level);
      children.push(whole);
      now = end;
    }
    children.push(nextStep("state_save", save));
    const root = run(now, children, { "terraform.log.level": level, "terraform.result": result });
    return { ...root, startUs: root.startUs + Math.round(start * 1e6) };
  });
}

it("holds for runs and jobs of any shape", async () => {
  const rules = new Set();
  const holds = async (shapes) => {
    const runs = await runsOf(...rootsOf(shapes));
    const analyses = runs.map((each, at) => analyse(each, at + 1));
    const job = jobOf(runs, "severalInputs");
    for (const whole of [...analyses.map(({ report }) => report), ...(job ? [analyseJob(job, analyses)] : [])]) {
      expectPossible(whole);
      for (const { rule } of whole.findings) rules.add(rule);
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(shape, { minLength: 1, maxLength: 3 }), holds), { numRuns: 80, seed: 1 });
  expect(rules.size).toBeGreaterThanOrEqual(15);
});
