// Causes that are told apart, or put on their line, by the configuration or by what surrounds them.
import { expect, it } from "vitest";
import { analyse } from "../../present/src/report/analyse.ts";
import { block, call, configurationOf, resource as declared } from "./config/support.ts";
import { batches, http, reportOf, resource, run, runsOf, span, step, vertex, walk } from "./runs.ts";

async function findingsOf(root, files?) {
  const options = files ? { configuration: await configurationOf(files), configurationNamed: true } : {};
  return JSON.parse(JSON.stringify(analyse((await runsOf(root))[0], 1, options).report.findings));
}
const DEBUG = { "terraform.log.level": "debug" };
const plan = (end, vertices, attributes = {}) => run(end, [walk("plan", 0, end, vertices)], attributes);

const SIZED = {
  "main.tf": call("a", "./a", "size = 1") + declared("r", "triggers = {}", "for_each = {}"),
  "a/main.tf": block('variable "size"', "default = 1", "validation {}"),
};

it.each([
  ["other", "module.a.var.size", "module.a.var.size", "main.tf", 3],
  ["other", "module.a.var.size (validation)", "the validation of module.a.var.size", "a/main.tf", 3],
  ["other", "module.a.var.size (reference)", "the validation of module.a.var.size", "a/main.tf", 3],
  ["expand", "null_resource.r (expand)", "the for_each of null_resource.r", "main.tf", 7],
])("puts an expensive %s vertex %s on the line of its expression", async (kind, name, subject, file, line) => {
  const [first] = await findingsOf(plan(9, [vertex(kind, name, 0, 9)]), SIZED);
  expect(first).toMatchObject({ title: `Evaluating ${subject} took 9s, 100% of the run`, source: { file, line } });
  expect(first.advice.savingMs).toBe(9000);
});

it("gives the lull before a resource is validated to its arguments", async () => {
  const vertices = [vertex("other", "a_b.quick", 0, 0), vertex("other", "a_b.slow", 5, 5)];
  const { findings, wallTimePartsMs } = await reportOf(run(5, [walk("validate", 0, 5, vertices)]));
  expect(wallTimePartsMs).toMatchObject({ evaluation: 5000, validate: 0 });
  expect(findings.map(({ title }) => title)).toEqual(["Evaluating the arguments of a_b.slow took 5s, 100% of the run"]);
});

it("blames a large graph on the inner module, and neither on a stalled output nor on the unexplained", async () => {
  const variables = Array.from({ length: 600 }, (_, index) =>
    vertex("other", `module.outer.module.inner[${index}].var.v`, index / 200, index / 200),
  );
  const findings = await findingsOf(plan(4, [vertex("other", "output.o", 0, 0.4), ...variables]));
  expect(findings.map(({ kind }) => kind)).toEqual(["own_work"]);
  expect(findings[0].details[0]).toMatch(/^module\.outer\.module\.inner has 600/);
});

it("does not put a save after the walks above Terraform's own work in them", async () => {
  const saving = step("state_save", 6, 10, { "terraform.backend": "local" });
  const findings = await findingsOf(run(10, [walk("plan", 0, 6, [resource("terraform_data.a", 0, 6)]), saving]));
  expect(findings[0].stakeMs).toBe(6000);
  expect(findings.at(-1).part).toBe("stateSave");
});

it.each([
  ['"same"', "repeated_read"],
  ["each.value", "repeated_read"],
  ["each.key", "refresh"],
])("takes reads that are given %s for a %s", async (value, kind) => {
  const reads = Array.from({ length: 30 }, (_, index) => {
    const start = Math.floor(index / 10) * 2;
    return resource(`module.a["${index}"].data.http.x`, start, start + 2, {
      attributes: { "terraform.resource.type": "http", "terraform.provider": "http" },
    });
  });
  const [first] = await findingsOf(plan(6, reads), {
    "main.tf": call("a", "./a", "for_each = {}", `name = ${value}`),
    "a/main.tf":
      block('variable "name"') + block("locals", "url = var.name") + block('data "http" "x"', "url = local.url"),
  });
  expect(first.kind).toBe(kind);
});

it("names a depends_on at debug level, unless a reference would keep the wait", async () => {
  const inTurn = [resource("module.a.null_resource.r", 0, 5), resource("module.b.null_resource.r", 5, 10)];
  const firstOf = async (value) => {
    const [first] = await findingsOf(
      run(10, [span("walk", "walk apply", 0, 10, { "terraform.walk": "apply" }, inTurn)], DEBUG),
      {
        "main.tf": call("a", "./p") + call("b", "./p", "depends_on = [module.a]", `v = ${value}`),
        "p/main.tf":
          block('variable "v"') +
          declared("r", "triggers = var.v") +
          block('output "id"', "value = null_resource.r.id"),
      },
    );
    return first;
  };
  expect(await firstOf("1")).toMatchObject({
    title: "depends_on holds back module.b, which costs up to 5s",
    source: { file: "main.tf", line: 6 },
  });
  expect((await firstOf("module.a.id")).kind).toBe("slow_resource");
});

it("does not say that a walk had ended when a debug log falls silent", async () => {
  const [first] = await findingsOf(run(9, [span("walk", "walk plan", 0, 0.1, { "terraform.walk": "plan" })], DEBUG));
  expect(first.title).toContain("in or after the plan phase");
});

it("gives no time to one of many requests whose ends are not logged", async () => {
  const facts = { "terraform.provider": "http", "terraform.resource.type": "http", "terraform.inferred": true };
  const calls = Array.from({ length: 12 }, (_, index) =>
    span("rpc", "ReadDataSource", index / 2, 8, facts, [http("GET host", index / 2, 8, facts)]),
  );
  const [first] = await findingsOf(plan(8, calls, DEBUG));
  expect(first.title).toContain("for data sources of type http");
  expect(first.details[0]).toMatch(/^The log shows when each began.*but not when it ended\.$/);
});

it("says whose a backend's requests are", async () => {
  const [first] = await findingsOf(run(9, [http("S3.GetObject", 0, 9, { "terraform.backend": "s3" })], DEBUG));
  expect(first.title).toMatch(/^1 request by the s3 backend, which holds the state, took 9s/);
});

it("does not take a queue for a chain where the log has no edges", async () => {
  const firstOf = async (resources) =>
    (await findingsOf(run(8, [span("walk", "walk apply", 0, 8, { "terraform.walk": "apply" }, resources)], DEBUG)))[0];
  expect(await firstOf(batches(40, 2, 10))).toMatchObject({
    title: "Working through 40 resources, 10 at a time, took about 8s, 100% of the run",
    advice: { savingMs: 6000 },
  });
  const builtIn = await firstOf(batches(40, 2, 10, () => ({ attributes: { "terraform.provider": "terraform" } })));
  expect([builtIn.advice, builtIn.details[1]]).toEqual([undefined, expect.stringContaining("saving the state")]);
  const inTurn = [0, 2, 4, 6].map((start) => resource(`a_b.r${start}`, start, start + 2));
  expect((await firstOf(inTurn)).title).toMatch(/^A chain of 4 resources, each starting after the one before/);
});

it("takes a backend's requests during a plan for reads of other states", async () => {
  const facts = { "terraform.backend": "s3", "http.request.method": "GET" };
  const reads = [0, 3, 6].map((start) => http("S3.GetObject", start, start + 3, facts));
  const findings = await findingsOf(
    run(9, [span("walk", "walk plan", 0, 0, { "terraform.walk": "plan" }), ...reads], DEBUG),
  );
  expect(findings.map(({ title }) => title)).toEqual([
    "Reading other states, most likely for terraform_remote_state, took about 9s, 100% of the run",
  ]);
});
