// The JSON Schemas and the OpenAPI document, held to the types and to real output.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { Ajv } from "ajv";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { itWith, program } from "./support/programs.ts";
import { KEEP_ALL, startServe } from "./support/serve.ts";
import { pathsOfSchema, pathsOfTypesIn } from "./support/type-paths.ts";
import { repositoryRoot, tfwalk } from "./support/workspace.ts";
import { configuration, QUICK_APPLY } from "./support/wrapping.ts";

const logs = path.join(repositoryRoot, "test/fixtures/logs");
const estate = path.join(logs, "estate.terraform-1.15.log.gz");
const schemaOf = (name) => JSON.parse(readFileSync(path.join(repositoryRoot, `dist/schemas/${name}.json`), "utf8"));

function problemsOf(schema, answer) {
  const validate = new Ajv({ strict: false }).compile(schema);
  return validate(answer) ? [] : validate.errors;
}

async function storedRuns() {
  const cwd = configuration(QUICK_APPLY);
  const files = readdirSync(logs).filter((name) => /(1\.15|0\.11)\.log\.gz$/.test(name));
  await tfwalk(["trace", ...files.map((name) => path.join(logs, name)), "--project", "estate", ...KEEP_ALL], { cwd });
  const job = '"$0" apply -auto-approve && "$0" plan -replace=terraform_data.only';
  await tfwalk(["run", "--project", "estate", "--", "sh", "-c", job, program("terraform")], { cwd });
  const json = async (...args) => JSON.parse((await tfwalk([...args, "--json"], { cwd })).stdout);
  return { cwd, json, runs: (await json("runs", "--limit", "100")).runs };
}

describe("the schemas", { timeout: 240_000 }, () => {
  it("are up to date, and so are the library's types", async () => {
    const { stderr, exitCode } = await execa(process.execPath, ["scripts/generate.mjs", "--check"], {
      cwd: repositoryRoot,
      reject: false,
    });
    expect([stderr, exitCode]).toEqual(["", 0]);
  });

  // The generator misreads some types with no warning, such as NonNullable<T>, or a field of a type that holds this one.
  it("allow what the compiler reads in the library's types", () => {
    const pathsOf = pathsOfTypesIn(path.join(repositoryRoot, "dist/library.d.ts"));
    const types = { report: "Report", diff: "Diff", runs: "RunList", trends: "Trends", summary: "Summary" };
    for (const [name, type] of Object.entries({ ...types, estimate: "Estimate", top: "LiveView" }))
      expect(pathsOfSchema(schemaOf(name)), name).toEqual(pathsOf(type));
  });

  itWith(["terraform"], "fit what the commands print, and not what has been damaged", async () => {
    const { json, runs } = await storedRuns();
    const ids = runs.map(({ id }) => id);
    const ever = ["--since", "36500d"];
    const commands = [
      ["runs"],
      ["diff", estate, ids[0]],
      ["trends", ...ever],
      ["summary", ...ever],
      ["estimate", "--project", "estate"],
      ["top"],
    ];
    for (const args of commands) expect(problemsOf(schemaOf(args[0]), await json(...args)), args[0]).toEqual([]);

    const ofJob = await json("report", "--job");
    expect([ofJob.job, problemsOf(schemaOf("report"), ofJob)]).toEqual([expect.anything(), []]);
    const report = await json("report", ...ids);
    expect([report.runs.length > 10, problemsOf(schemaOf("report"), report)]).toEqual([true, []]);
    report.runs.find(({ findings }) => findings.length > 0).findings[0].title = { parts: [] };
    expect(problemsOf(schemaOf("report"), report)).toMatchObject([{ message: "must be string" }]);
  });

  it("fit the findings of every recorded scene", async () => {
    const scenes = path.join(logs, "../scenes");
    const files = readdirSync(scenes).filter((name) => name.endsWith(".terraform.log.gz"));
    const { stdout } = await tfwalk(["report", "--json", ...files.map((name) => path.join(scenes, name))]);
    expect(stdout).toContain('"speaker"');
    expect(problemsOf(schemaOf("report"), JSON.parse(stdout))).toEqual([]);
  });

  itWith(["terraform"], "describe the manual's routes of serve as OpenAPI, which their answers fit", async () => {
    const { cwd, runs } = await storedRuns();
    const server = await startServe([], { home: cwd });
    onTestFinished(() => server.kill().then(() => {}));
    const { paths, components } = await server.json("/api/openapi.json");
    const manual = readFileSync(path.join(repositoryRoot, "docs/reference/api.md"), "utf8");
    const listed = manual.match(/(?<=^\| `)\/api\/[\w./-]+(?=[?`])/gm).map((route) => route.replace("ID", "{id}"));
    expect(Object.keys(paths)).toEqual(expect.arrayContaining(listed.filter((route) => !route.includes("openapi"))));
    expect(Object.keys(components.schemas).filter((name) => !/^[\w.-]+$/.test(name))).toEqual([]);

    const { id } = runs.find(({ command }) => command === "plan");
    const values = { since: "36500d", project: "estate", baseline: id, plan: id };
    for (const [route, { get }] of Object.entries(paths).filter(([route]) => !/spans|records/.test(route))) {
      const query = get.parameters.filter(({ name }) => name in values).map(({ name }) => [name, values[name]]);
      const address = `${route.replace("{id}", id)}?${new URLSearchParams(query)}`;
      const schemaFor = (status) => ({ ...get.responses[status].content["application/json"].schema, components });
      expect(problemsOf(schemaFor(200), await server.json(address)), route).toEqual([]);
      if (get.parameters.length === 0) continue;
      const refused = await server.get(`${address}&unknown=1`);
      expect([refused.status, problemsOf(schemaFor("default"), await refused.json())], route).toEqual([400, []]);
    }
  });
});
