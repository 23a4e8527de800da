import { collectRuns } from "@tfwalk/analysis/run";
import { analyse, renderText } from "@tfwalk/present/report";
import { saveRun } from "@tfwalk/trace/stored";
import { expect, it } from "vitest";
import { describeRun } from "../../src/live/describe.ts";
import { joinSpans } from "../../src/live/join-spans.ts";
import { unsentOf } from "../../src/live/spans.ts";
import { tracing } from "./runs.ts";

const APPLY = "examples/estate/apply.log.gz";
const LOGS = [
  APPLY,
  "test/fixtures/logs/estate-debug.terraform-1.15.log.gz",
  "test/fixtures/logs/estate.terraform-0.11.log.gz",
  "test/fixtures/scenes/slow-s3.terraform.log.gz",
  "test/fixtures/scenes/prompts.terraform.log.gz",
  "test/fixtures/scenes/test-fails.terraform.log.gz",
];

it.each(LOGS)("%s is one whole tree at any moment, and is explained as still going", async (file) => {
  const every = Math.ceil([...tracing(file)].length / 25);
  const sent = [];
  for (const { run, first, batch } of tracing(file)) {
    sent.push(...batch.spans);
    if (first % every !== 0 || run.ended) continue;
    const before = saveRun(run);
    const whole = joinSpans(sent, unsentOf({ run }).batch);
    expect(saveRun(run)).toBe(before);
    const ids = new Set(whole.spans.map(({ spanId }) => spanId));
    expect(whole.spans.filter(({ parentSpanId }) => !ids.has(parentSpanId))).toEqual([whole.spans.at(-1)]);
    const resources = describeRun({ run, heardAtMs: 0 }, 0).open.filter((item) => item.resourceType);
    for (const { spanId } of resources) expect(ids).toContain(spanId);

    const { report } = analyse((await collectRuns([whole]))[0], 1, {});
    const text = renderText([report], { width: 1000, color: false, all: true });
    expect(text).toContain("is still going after");
    expect(text).not.toMatch(/log (ended|ends|stops)|never returned|at the end|unfinished|NaN|undefined/);
  }
});

it("counts the resources and retries that the finished trace has", () => {
  const sent = [];
  const retries = new Map();
  let [done, mostInferred] = [0, 0];
  for (const { run, batch } of tracing(APPLY)) {
    sent.push(...batch.spans);
    const { open, resources, phase } = describeRun({ run, heardAtMs: 0 }, 0);
    if (phase !== "apply") continue;
    done = resources.done;
    expect(resources.working).toBe(open.filter((item) => item.resourceType).length);
    const retried = open.filter((item) => item.retries > 0 && item.resourceType);
    mostInferred = Math.max(mostInferred, retried.filter((item) => item.callInferred).length);
    for (const item of retried) if (!item.callInferred) retries.set(item.spanId, item.retries);
  }
  const parents = new Map(sent.map((span) => [span.spanId, sent.find(({ spanId }) => spanId === span.parentSpanId)]));
  const isUnder = (span, id) => span !== undefined && (span.spanId === id || isUnder(parents.get(span.spanId), id));
  const walk = sent.find(({ name }) => name === "walk apply");
  expect(done).toBe(sent.filter((span) => span.attributes["terraform.address"] && isUnder(span, walk.spanId)).length);
  // Twelve parameters are throttled side by side, and their calls are told apart only as they end.
  expect(mostInferred).toBeGreaterThan(3);
  const [id, count] = [...retries].at(-1);
  expect(count).toBe(sent.filter((span) => span.attributes["http.request.resend_count"] && isUnder(span, id)).length);
});
