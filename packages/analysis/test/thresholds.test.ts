// Each count from which a rule says more, with a run just below it and one at it.
import { expect, it } from "vitest";
import { apply, http, reportOf, resource, run, span, step } from "./runs.ts";

const findingOf = async (rule, root) => (await reportOf(root)).findings.find((finding) => finding.rule === rule);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const DEBUG = { "terraform.log.level": "debug" };
const planAtDebug = (end, calls) =>
  run(end, [span("walk", "walk plan", 0, 0, { "terraform.walk": "plan" }), ...calls], DEBUG);

it.each([
  ["ReadResource", 9, undefined],
  ["ReadResource", 10, "skip_refresh"],
  ["ReadDataSource", 10, undefined],
])("for %s called %i times by no known instance, advises %s", async (name, count, advice) => {
  const about = { "terraform.provider": "aws", "terraform.resource.type": "aws_thing" };
  const calls = times(count, (at) => span("rpc", name, at, at + 1, about));
  const finding = await findingOf("provider_calls", planAtDebug(count, calls));
  expect([finding.facts.calls, finding.advice?.id]).toEqual([count, advice]);
});

it.each([
  [2, undefined],
  [3, 3],
])("takes a backend's %i requests during a plan for %s reads of other states", async (count, requests) => {
  const about = { "terraform.backend": "s3", "http.request.method": "GET" };
  const calls = times(count, (at) => http("S3.GetObject", 5 * at, 5 * at + 5, about));
  expect((await findingOf("other_states", planAtDebug(5 * count, calls)))?.facts.requests).toBe(requests);
});

it.each([
  [99, undefined],
  [100, { earlyMs: 100, lateMs: 500 }],
])("says of %i resources that cost Terraform ever more that the growth is %j", async (count, growth) => {
  const startOf = (at) => 0.1 * at + 0.4 * Math.max(0, at - 50);
  const resources = times(count, (at) => resource(`terraform_data.a[${at}]`, startOf(at), startOf(at + 1)));
  expect((await findingOf("own_work", apply(startOf(count), resources))).facts.growth).toEqual(growth);
});

it.each([
  [9, false],
  [10, true],
])("takes %i saves in a walk for one after each resource: %s", async (count, savedAfterEach) => {
  const work = times(count, (at) => [
    resource(`a_b.c[${at}]`, at, at, { attributes: { "terraform.saving_ms": 1000 } }),
    step("state_save", at, at + 1, { "terraform.backend": "local" }),
  ]);
  expect((await findingOf("state_traffic", apply(count, work.flat()))).facts.savedAfterEach).toBe(savedAfterEach);
});
