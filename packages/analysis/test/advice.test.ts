// Advice is given only where it can be followed, and each change is listed once.
import { describe, expect, it } from "vitest";
import { analyseJob } from "../../present/src/job/analyse-job.ts";
import { analyse } from "../../present/src/report/analyse.ts";
import { renderMarkdown } from "../../present/src/report/markdown.ts";
import { renderText } from "../../present/src/report/text.ts";
import { jobOf } from "../src/job/job.ts";
import { block, call, configurationOf, resource as declared } from "./config/support.ts";
import { runsIn } from "./recorded.ts";
import { apply, at, batches, http, init, resource, rpc, run, runsOf, span, step, vertex, walk } from "./runs.ts";

async function analysed(root, files?) {
  const options = files ? { configuration: await configurationOf(files), configurationNamed: true } : {};
  return analyse((await runsOf(root))[0], 1, options).report;
}
const reportOf = async (root, files?) => JSON.parse(JSON.stringify(await analysed(root, files)));
const idsOf = async (root, files?) => (await reportOf(root, files)).fixes.map(({ id }) => id);
const plan = (end, vertices, attributes = {}) =>
  run(end, [walk("plan", 0, end, vertices)], { "terraform.command": "plan", ...attributes });

describe("-refresh=false", () => {
  const refreshes = (...calls) =>
    batches(10, 5, 10, (start) => ({ children: calls.map((name) => span("rpc", name, start, start + 5)) }));

  it.each([
    [{ "terraform.mode": "normal" }, ["skip_refresh"]],
    [{ "terraform.mode": "-destroy" }, ["skip_refresh"]],
    [{ "terraform.mode": "-refresh-only" }, []],
    [{ "terraform.mode": "-refresh=false" }, []],
    [{ "terraform.mode": "saved plan" }, []],
    [{ "terraform.command": "refresh" }, []],
    [{ "terraform.command": "import" }, []],
    [{ "terraform.command": "test" }, []],
  ])("with %j gives %j", async (attributes, ids) => {
    expect(await idsOf(plan(5, refreshes("ReadResource"), attributes))).toEqual(ids);
  });

  it("is priced for all types at once", async () => {
    const ofType = (type, start) =>
      Array.from({ length: 10 }, (_, index) =>
        resource(`${type}.x[${index}]`, start, start + 4, {
          children: [span("rpc", "ReadResource", start, start + 4)],
        }),
      );
    const { fixes } = await reportOf(plan(8, [...ofType("aws_a", 0), ...ofType("aws_b", 4)]));
    expect(fixes[0]).toMatchObject({ id: "skip_refresh", savingMs: 8000 });
  });

  it.each([
    [["ReadResource"], ["skip_refresh"]],
    [["ImportResourceState", "ReadResource"], []],
  ])("below trace level, for calls of %j, gives %j", async (names, ids) => {
    const calls = Array.from({ length: 12 }, (_, index) =>
      names.map((name) =>
        span("rpc", name, index, index + (name === "ReadResource" ? 1 : 0), { "terraform.resource.type": "a_b" }),
      ),
    );
    const whole = span("walk", "walk plan", 0, 12, { "terraform.walk": "plan" }, calls.flat());
    expect(await idsOf(run(12, [whole], { "terraform.log.level": "debug" }))).toEqual(ids);
  });
});

describe("a slow expression", () => {
  const slow = (name) => plan(9, [vertex("other", name, 0, 9)]);

  it.each([
    ['sha1(join("", [for f in fileset("a", "**") : filesha256(f)]))', /^It reads files with fileset and filesha256\.$/],
    ["[for a in var.a : [for b in var.b : a + b]]", /^It has nested loops\.$/],
    ["{ for a in var.a : a => 1 if contains(var.b, a) }", /^It searches a list with contains inside a loop\.$/],
    ["distinct(var.a)", /^It calls distinct,/],
    // A loop's collection is worked out only once, and a loop beside another is not in it.
    ["[for a in [for b in var.b : b] : a]", /^This is Terraform working out/],
    ['concat([for a in var.a : a], [for b in var.b : b], [contains(var.a, file("a"))])', /^This is Terraform working/],
  ])("is explained by what it does: %s", async (expression, words) => {
    const { findings, fixes } = await reportOf(slow("local.x"), { "main.tf": block("locals", `x = ${expression}`) });
    expect(findings[0].details.at(-1)).toMatch(words);
    expect(fixes).toMatchObject([{ id: "simplify_expression:local.x", source: { file: "main.tf", line: 2 } }]);
    expect(/inner loop/.test(fixes[0].text)).toBe(/nested/.test(words.source));
  });

  it("is given no cause without the configuration", async () => {
    expect(JSON.stringify(await reportOf(slow("local.x")))).not.toMatch(/loop|files/);
  });

  it("adds up what a resource's arguments cost to validate and to plan", async () => {
    const validated = [vertex("other", "a_b.quick", 0, 0), vertex("other", "a_b.slow", 5, 5)];
    const planned = resource("a_b.slow", 5, 10, { children: [rpc("a", 9.99, 10)] });
    const { fixes, findings } = await reportOf(
      run(10, [walk("validate", 0, 5, validated), walk("plan", 5, 10, [planned])]),
    );
    expect(fixes).toMatchObject([{ id: "simplify_expression:a_b.slow", savingMs: 9990 }]);
    expect(findings.map(({ rule }) => rule)).toEqual(["evaluation"]);
  });

  const DOWNLOADED = {
    "main.tf": call("a", "acme/a/aws", "size = 1"),
    ".terraform/modules/modules.json": JSON.stringify({ Modules: [{ Key: "a", Dir: ".terraform/modules/a" }] }),
    ".terraform/modules/a/main.tf": block("locals", "x = 1") + block('variable "size"'),
  };

  it.each([
    ["module.a.local.x", "change_module_call:module.a", 1],
    // Its value is written in the call.
    ["module.a.var.size", "simplify_expression:module.a", 3],
  ])("%s of a downloaded module is changed by its caller", async (name, id, line) => {
    expect((await reportOf(slow(name), DOWNLOADED)).fixes).toMatchObject([{ id, source: { file: "main.tf", line } }]);
  });
});

it.each([
  ["modules/m/main.tf", { id: "read_once:module.m.data.http.x", source: { file: "modules/m/main.tf", line: 3 } }],
  [".terraform/modules/m/main.tf", { id: "change_module_call:module.m", source: undefined }],
])("knows from the log alone whether %s is the user's to change", async (file, fix) => {
  const attributes = { "code.file.path": file, "code.line.number": 3, "terraform.resource.type": "http" };
  const reads = [0, 1, 2].map((index) => resource(`module.m[${index}].data.http.x`, index, index + 1, { attributes }));
  const { fixes } = await analysed(plan(3, reads, { "terraform.parallelism": 1 }));
  expect(fixes.find(({ id }) => id !== "raise_parallelism")).toMatchObject(fix);
});

it.each([
  [[], ["skip_provider_registration"]],
  [['resource_provider_registrations = "none"'], []],
])("with the provider's arguments %j gives %j", async (members, ids) => {
  const configure = span("rpc", "configure", 0, 8, { "terraform.provider.phase": "configure" });
  const children = [{ ...init("azurerm", 0, 8), children: [configure] }];
  const root = plan(8, [vertex("provider", "provider.azurerm", 0, 8, { children })]);
  expect(await idsOf(root, { "main.tf": block('provider "azurerm"', ...members) })).toEqual(ids);
});

it.each([
  [undefined, ["check_state_size"]],
  ["no answer", []],
])("for a slow save whose error is %s gives %j", async (error, ids) => {
  expect(await idsOf(run(9, [{ ...step("state_save", 0, 9), error }]))).toEqual(ids);
});

it.each([
  ["", ["skip_readiness_wait:helm_release.a"]],
  ["wait = true", []],
])("for a slow release with %j gives %j", async (member, ids) => {
  const files = { "main.tf": block('resource "helm_release" "a"', member) + declared("b") };
  expect(await idsOf(apply(20, [resource("helm_release.a", 0, 20)]), files)).toEqual(ids);
});

it.each([
  [false, "cache_providers", "unset"],
  [true, "keep_provider_cache", "set"],
])("tells from the log whether a plugin cache is set (%s)", async (linked, id, cache) => {
  const lines = [
    [0, "INFO", "Terraform version: 1.15.5"],
    [0, "INFO", 'CLI command args: []string{"init"}'],
    [0, "TRACE", "providercache.Dir.InstallPackage: installing r.test/a/b v1.0.0 from https://r.test/b.zip"],
    [9, "TRACE", "providercache.fillMetaCache: scanning directory .terraform/providers"],
    ...(linked
      ? [[9, "TRACE", "providercache.Dir.LinkFromOtherCache: linking r.test/a/b v1.0.0 from existing cache"]]
      : []),
  ];
  const log = lines.map(([second, level, text]) => `2026-01-01T00:00:0${second}.000Z [${level}] ${text}\n`).join("");
  const { findings } = analyse((await runsIn(Buffer.from(log)))[0], 1).report;
  expect(findings.find(({ rule }) => rule === "install")).toMatchObject({ advice: { id }, facts: { cache } });
});

it.each([
  ["data.a_b.all", [{ id: "narrow_listing:data.a_b.all", savingMs: 9000 }]],
  ["a_b.all", []],
])("for the pages of %s gives %j", async (address, fixes) => {
  const children = Array.from({ length: 10 }, (_, page) =>
    http("GET /things", page, page + 1, page > 0 ? { "terraform.request.repeats": "page" } : {}),
  );
  expect((await reportOf(plan(10, [resource(address, 0, 10, { children })]))).fixes).toMatchObject(fixes);
});

describe("what to do", () => {
  const saving = (from, to) => step("state_save", from, to);

  it("has a change that two findings advise once, with one saving", async () => {
    const { findings, fixes } = await reportOf(plan(40, batches(100, 4, 10)));
    expect(findings.map(({ advice }) => advice.id)).toEqual(["raise_parallelism", "raise_parallelism"]);
    expect(fixes).toMatchObject([{ id: "raise_parallelism", savingMs: findings[0].advice.savingMs, findings: [0, 1] }]);
  });

  it("adds up the runs of a job", async () => {
    const runs = await runsOf(run(6, [saving(0, 6)]), { ...run(10, [saving(6, 10)]), startUs: at(6) });
    const { fixes } = analyseJob(
      jobOf(runs, "severalInputs"),
      runs.map((each, index) => analyse(each, index + 1)),
    );
    expect(fixes).toMatchObject([{ id: "check_state_size", savingMs: 10_000 }]);
    expect(String(fixes[0].text)).toContain("up to 10s");
  });

  it("puts a fix above a resource whose speeding up would save nothing", async () => {
    const twins = [resource("a_b.one", 0, 30), resource("a_b.two", 0, 30)];
    const { findings } = await reportOf(run(42, [walk("apply", 0, 30, twins), saving(30, 42)]));
    expect(findings.map(({ rule }) => rule)).toEqual(["state_traffic", "slow_resource"]);
  });

  it("comes after a failure and before the other findings, by its saving", async () => {
    const failed = resource("a_b.c", 9, 10, { error: "denied" });
    const steps = [step("provider_install", 0, 3), step("state_read", 3, 9), walk("apply", 9, 10, [failed])];
    const report = await analysed(run(10, steps, { "terraform.result": "failure" }));
    for (const text of [renderText([report], { width: 200, color: false }), renderMarkdown([report])]) {
      expect(text).toMatch(/denied.*What to do.*Check the size.*plugin cache.*Findings.*Reading the state/s);
      expect(text.match(/Check the size/g)).toHaveLength(1);
    }
  });
});

describe("a provider's delay between requests", () => {
  const inTurn = (action) =>
    Array.from({ length: 20 }, (_, at) =>
      resource(`github_a.x[${at}]`, Math.max(0, at - 9), at + 1, { attributes: { "terraform.action": action } }),
    );
  const filesWith = (argument) => ({
    "main.tf": `provider "github" {\n  ${argument}\n}\nresource "github_a" "x" {}\n`,
  });

  it("is advised where it is the default", async () => {
    const [{ facts, advice }] = (await reportOf(apply(20, inTurn("create")), filesWith(""))).findings;
    expect([facts.remedy.argument, advice.savingMs]).toEqual(["write_delay_ms", 19_000]);
  });

  it("is not advised where it is set, or for reads", async () => {
    expect(await idsOf(apply(20, inTurn("create")), filesWith("write_delay_ms = 0"))).toEqual([]);
    expect(await idsOf(plan(20, inTurn("read")), filesWith("read_delay_ms = 10"))).toEqual([]);
  });
});
