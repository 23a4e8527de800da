// Causes that Terraform and Terragrunt state in their logs.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import {
  attribute,
  begin,
  done,
  fields,
  log,
  ofType,
  opening,
  plugin,
  runOf,
  scene,
  trace,
  walk,
} from "../../../test/support/traces.ts";
import { jobOf } from "../../analysis/src/job/job.ts";
import { runsIn } from "../../analysis/test/recorded.ts";
import { analyseJob } from "../src/job/analyse-job.ts";
import { analyse } from "../src/report/analyse.ts";

const recorded = (name) => gunzipSync(readFileSync(new URL(`../../../test/fixtures/${name}.log.gz`, import.meta.url)));
const findingsOf = async (text) => analyse((await runsIn(Buffer.from(text)))[0], 1).report.findings;
const firstOf = async (text) => (await findingsOf(text))[0];
const atDebug = (command) => opening(`"${command}"`).slice(0, 2);

it.each(["cycle.terraform", "cycle-info.tofu", "cycle-json.terraform"])(
  "names the cycle of %s in order",
  async (name) => {
    const { rule, facts } = await firstOf(scene(name));
    const ring = [
      "terraform_data.app",
      "local.rule",
      "module.db.output.id",
      "module.db.terraform_data.db",
      "module.db.var.client",
    ];
    const at = ring.indexOf(facts.members[0]);
    expect([rule, facts.size, facts.members]).toEqual(["cycle", 5, [...ring.slice(at), ...ring.slice(0, at)]]);
  },
);

const invalid = (rows) => log(opening('"plan"'), [[5, "ERROR", `Graph validation failed. Graph:\n\n${rows}`]]);

it("counts a cycle of 20,000, and names its first members", async () => {
  const rows = Array.from({ length: 20_000 }, (_, at) => `local.v${at}\n  local.v${(at + 1) % 20_000}`);
  const { facts, details } = await firstOf(invalid(rows.join("\n")));
  expect([facts.size, facts.members.length]).toEqual([20_000, 30]);
  expect(String(details[0])).toMatch(/local\.v29, and on through 19970 more/);
});

it("takes neither a diamond nor the output after the graph for a cycle", () => {
  const spans = trace(invalid("a.a\n  a.b\n  a.c\na.b\n  a.d\na.c\n  a.d\na.d\n\nprinted\n  printed"));
  expect([attribute(runOf(spans), "result"), attribute(runOf(spans), "cycle")]).toEqual(["failure", undefined]);
});

it.each(["replaced.terraform", "replaced-debug.tofu"])(
  "traces the replacements of %s to their first trigger",
  async (name) => {
    expect(await firstOf(scene(name))).toMatchObject({
      rule: "forced_replacement",
      facts: {
        trigger: "module.app.terraform_data.release",
        replaced: { count: 2 },
        indirect: { address: "module.app.time_sleep.worker", trigger: "module.app.time_sleep.cache" },
      },
    });
  },
);

it("hides a secret in the key of a trigger", () => {
  const text = scene("replaced.terraform").replace("in terraform_data.release", '$&["canary-secret"]');
  const spans = JSON.stringify(trace(text, { secrets: ["canary-secret"] }));
  expect(spans).toContain('terraform_data.release[\\"#');
  expect(spans).not.toContain("canary-secret");
});

it("names the provider that never answered, and calls no other exit a timeout", async () => {
  const text = scene("mute-provider.terraform");
  expect(await firstOf(text)).toMatchObject({ rule: "launch_failure", facts: { provider: "mute", timedOut: true } });
  expect((await firstOf(text.replaceAll("signal: killed", "exit status 2"))).facts.timedOut).not.toBe(true);
});

it("times the checksums of a large provider, and gives those of small ones no span", async () => {
  const findings = await findingsOf(recorded("providers/aws-trace"));
  expect(findings.find(({ rule }) => rule === "provider_checksums")).toMatchObject({
    stakeMs: 1233,
    facts: { provider: "aws" },
  });
  expect(ofType(trace(scene("replaced.terraform")), "step").map((span) => attribute(span, "step"))).not.toContain(
    "provider_verify",
  );
});

it.each([
  "https://files.test/terraform-provider-loom_2.1.0_SHA256SUMS.72D7468F.sig",
  "https://files.test/terraform-provider-loom_2.1.0_linux_amd64.zip?token=canary",
  "https://mirror.test/registry.terraform.io/example/loom/2.1.0.json",
])("names the provider whose download follows %s", async (url) => {
  const lines = [
    [10, "DEBUG", `GET ${url}`],
    [30_000, "DEBUG", "GET https://files.test/terraform-provider-yarn_1.0.0_SHA256SUMS.sig"],
    [30_200, "DEBUG", "Provider signed by 0123456789ABCDEF Example"],
  ];
  const { facts } = await firstOf(log(atDebug("init"), lines));
  expect(facts).toMatchObject({ of: "provider", count: 2, longest: { name: "loom", ms: 29_990, standsOut: true } });
});

it("names the transform that is open, and neither the slowest nor one that is over", async () => {
  const lines = [
    [10, "DEBUG", "Building and walking plan graph for NormalMode"],
    [10, "TRACE", "Executing graph transform *terraform.ConfigTransformer"],
    [9000, "TRACE", "Executing graph transform *terraform.TransitiveReductionTransformer"],
  ];
  const within = async (...more) => (await firstOf(log(opening('"plan"'), lines, more))).facts.open.activity.within;
  expect(await within()).toBe("TransitiveReductionTransformer");
  expect(await within([9500, "TRACE", "Completed graph transform:"])).toBeUndefined();
});

it("sends a provider's missing argument to its block", async () => {
  const text = scene("prompts.terraform").replace('input: "var.region"', 'input: "provider.loom.east.token"');
  const { advice } = (await findingsOf(text)).find(({ rule }) => rule === "variable_prompt");
  expect(String(advice.text)).toMatch(/^Set token in the block of the loom\.east provider/);
});

it.each(["pretty", "json", "key-value"])("names the hooks in a pause of Terragrunt's %s output", async (format) => {
  const runs = await runsIn(recorded(`terragrunt/hooks-${format}`));
  const { findings } = analyseJob(
    jobOf(runs),
    runs.map((run, at) => analyse(run, at + 1)),
  );
  expect(findings[0]).toMatchObject({ rule: "outside_runs", facts: { hooks: { names: ["notify", "lint"] } } });
});

it("puts a replacement down to -replace, and advises nothing", async () => {
  const address = 'oven_vm.a["north"]';
  const text = log(
    opening(`"apply", ${JSON.stringify(`-replace=${address}`)}`),
    walk(5, {}, "Plan"),
    walk(10, { [address]: [] }),
    begin(20, address),
    done(9020, address),
  );
  expect(await firstOf(text)).toMatchObject({
    rule: "forced_replacement",
    advice: undefined,
    facts: { requested: true, replaced: { names: [address] } },
  });
});

it.each(["terraform", "tofu"])("names the run block that a slow resource of a %s test was in", async (tool) => {
  const { facts } = (await findingsOf(scene(`test-passes.${tool}`))).find(({ rule }) => rule === "slow_resource");
  expect(facts.testStep).toBe("run rises");
});

it.each([
  ["0.15.5", "reading the oven: connection refused"],
  ["1.15.5", undefined],
])("takes the error of a subgraph from %s as %s", (version, error) => {
  const line = (atMs, text) => [atMs, "TRACE", `vertex "oven_vm.a": ${text}`];
  const lines = [
    line(10, "starting visit (*terraform.NodePlannableResource)"),
    line(11, "expanding dynamic subgraph"),
    line(900, "dynamic subgraph encountered errors: reading the oven: connection refused"),
    line(901, "visit complete"),
  ];
  const spans = trace(log(opening('"plan"'), walk(5, {}, "Plan"), lines).replace("1.15.5", version));
  expect(ofType(spans, "vertex").map((span) => span.error)).toEqual([error]);
});

it("names the block that failed on 0.14, which logs no error for it", async () => {
  const lines = [
    "starting visit (*terraform.NodeRefreshableDataResource)",
    "dynamic subgraph encountered errors",
    "visit complete",
  ].map((text, at) => [10 + at, "TRACE", `vertex "data.oven_vm.a": ${text}`]);
  const [{ facts }] = await findingsOf(log(opening('"plan"'), walk(5, {}, "Plan"), lines).replace("1.15.5", "0.14.7"));
  expect(facts.failed).toMatchObject({ count: 1 });
  expect(facts.block).toBe("data.oven_vm.a");
});

it("names a provider that is slow to start at info level", async () => {
  const launch = (fromMs, listensMs, exitMs) => [
    [fromMs, "INFO", "provider: configuring client automatic mTLS"],
    plugin(listensMs, "oven", fields(listensMs, "configuring server automatic mTLS:"), "INFO"),
    [exitMs, "INFO", "provider: plugin process exited: plugin=terraform-provider-oven_v1.0.0 id=1"],
  ];
  const planning = [
    [30_000, "INFO", "backend/local: plan calling Plan"],
    [50_001, "INFO", "backend/local: plan operation completed"],
  ];
  const text = log(
    opening('"plan"').filter(([, level]) => level === "INFO"),
    launch(10, 20_010, 29_010),
    planning,
    launch(30_001, 31_001, 50_000),
  );
  // The first process is for the schema. Of the second, which plans, only the launch counts.
  expect((await findingsOf(text))[0]).toMatchObject({ rule: "provider_init", stakeMs: 30_000 });
  // Older versions log no exit at this level, so a provider that has listened is not known to be still starting.
  // Its schema is then taken to last until the next launch.
  const findings = await findingsOf(text.replace(/^.*(?:exited|backend\/local).*\n/gm, ""));
  expect(findings.map(({ rule }) => rule)).not.toContain("unfinished");
  expect(findings.find(({ rule }) => rule === "provider_init").stakeMs).toBe(30_991);
});

it("parts a log of errors alone where they are far apart, and counts a block once", async () => {
  const error = (atMs) => [atMs, "ERROR", 'vertex "oven_vm.a" error: Reference to undeclared resource'];
  const text = log([error(0), error(60_000), error(86_400_000)]);
  expect(ofType(trace(text), "run").map(({ startUs, endUs }) => Math.round((endUs - startUs) / 1e6))).toEqual([60, 0]);
  expect(String((await findingsOf(text))[0].title)).toBe("oven_vm.a failed: Reference to undeclared resource");
});

it("says that an apply's log ends before it began to plan", () => {
  expect(attribute(runOf(trace(log(atDebug("apply")))), "notes")).toEqual([expect.stringContaining("ends before")]);
});

it.each([
  ["", "The log ends after Terragrunt began the hook lint"],
  [
    '08:15:09.000 ERROR  Hook "lint" (command: sh canary) exited with non-zero exit code 4\n',
    "lint failed with exit code 4",
  ],
])("tells of a hook that no run follows: %s", (failure, note) => {
  const lines = ["Terraform version: 1.15.5", 'CLI args: []string{"terraform", "init"}'];
  const run = lines.map((line) => `08:15:00.000 INFO   terraform: TF_LOG: ${line}\n`).join("");
  const spans = trace(`${run}08:15:01.000 INFO   Executing hook: lint\n${failure}`);
  expect(attribute(runOf(spans), "notes")[0]).toContain(note);
  expect(JSON.stringify(spans)).not.toContain("canary");
});

it("names the resource that a test was stuck in, and its run block", async () => {
  const text = scene("test-passes.terraform");
  const cut = text.slice(0, text.indexOf("\n", text.indexOf("time_sleep.kiln: applying the planned Create")) + 1);
  const { facts } = await firstOf(cut);
  expect([facts.open.activity.resource?.address, facts.testStep]).toEqual([expect.any(String), "run rises"]);
});

it("names the attributes that the plan changed in the type of a replaced resource, and no key", async () => {
  const changed = (type, path) =>
    plugin(
      6,
      "oven",
      fields(
        6,
        `Detected value change between proposed new state and prior state: tf_resource_type=${type} tf_attribute_path=${path}`,
      ),
    );
  const text = log(
    opening(),
    walk(5, {}, "Plan"),
    [changed("oven_vm", "image"), changed("oven_vm", "tags[canary]"), changed("oven_disk", "size")],
    walk(10, { "oven_vm.a (destroy)": [], "oven_vm.a": ["oven_vm.a (destroy)"] }),
    begin(20, "oven_vm.a (destroy)").slice(0, 1),
    done(40, "oven_vm.a (destroy)"),
    begin(50, "oven_vm.a"),
    done(9050, "oven_vm.a"),
  );
  expect((await firstOf(text)).facts.otherHalf.changed.names).toEqual(["image"]);
});
