// `tfwalk mcp`, as the SDK's own client sees it.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, it, onTestFinished } from "vitest";
import { itWith, program } from "./support/programs.ts";
import { KEEP_ALL, startServe } from "./support/serve.ts";
import { isolatedEnv, repositoryRoot, scratchDirectory, tfwalk, tfwalkCommand } from "./support/workspace.ts";
import { configuration, QUICK_APPLY } from "./support/wrapping.ts";

const estate = path.join(repositoryRoot, "examples/estate");
const log = path.join(estate, "apply.log.gz");
const EVER = { since: "36500d" };

async function agentIn(cwd, flags = [], env = {}) {
  const [command, ...args] = [...tfwalkCommand, "mcp", ...flags];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, cwd, env: isolatedEnv(cwd, env) }));
  onTestFinished(() => client.close());
  const call = async (name, given, fails) => {
    const { content, isError = false } = await client.callTool({ name, arguments: given });
    const text = content.map((part) => part.text).join("\n");
    expect(isError, text).toBe(fails);
    return text;
  };
  return {
    client,
    ask: (name, given = {}) => call(name, given, false),
    refusal: (name, given) => call(name, given, true),
  };
}

async function checkoutWithRun() {
  const cwd = scratchDirectory();
  cpSync(path.join(estate, "main.tf"), path.join(cwd, "main.tf"));
  await tfwalk(["trace", log, "--project", "estate", ...KEEP_ALL], { cwd });
  return cwd;
}

describe("tfwalk mcp", { timeout: 120_000 }, () => {
  it("answers each question briefly, and a report with the file, the line and the change", async () => {
    const cwd = await checkoutWithRun();
    const { client, ask, refusal } = await agentIn(cwd);
    const { tools } = await client.listTools();
    const names = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
    expect(names).toEqual(["report", "runs", "diff", "trends", "summary", "estimate", "top"]);

    const printed = JSON.parse((await tfwalk(["report", "--json"], { cwd })).stdout);
    const [{ id, fixes }] = printed.runs;
    const text = await ask("report");
    expect(text.replace(/\s+/g, " ")).toContain(`${fixes.find(({ source }) => source?.line === 27).text} (main.tf:27`);
    expect(text.length).toBeLessThan(4000);
    expect(JSON.parse(await ask("report", { id: id.slice(0, 8), json: true }))).toEqual(printed);

    expect(await ask("runs", { limit: 3, command: "apply" })).toContain(id.slice(0, 8));
    expect(await ask("runs", { where: ["team=none"] })).toBe("No stored run matches.");
    expect(await ask("summary", EVER)).toContain("skip_credentials_validation");
    expect(await ask("trends", EVER)).toContain("estate");
    expect(await ask("diff", { before: id, after: id })).toMatch(/^No change/);
    expect(JSON.parse(await ask("top", { json: true }))).toMatchObject({ runs: [] });
    expect(await refusal("estimate", {})).toMatch(/no plan/);
  });

  itWith(["terraform"], "estimates this directory's latest plan", async () => {
    const cwd = configuration(QUICK_APPLY);
    await tfwalk(["run", "--", program("terraform"), "plan"], { cwd });
    const printed = await tfwalk(["estimate", "--json"], { cwd });
    expect(JSON.parse(await (await agentIn(cwd)).ask("estimate", { json: true }))).toEqual(JSON.parse(printed.stdout));
  });

  it("explains a file without giving its lines, and goes on after bad arguments", async () => {
    const cwd = scratchDirectory();
    const lines = String(gunzipSync(readFileSync(log))).split("\n");
    lines.splice(200, 0, `${lines[199].split(" ")[0]} [DEBUG] password is hunter2`);
    writeFileSync(path.join(cwd, "apply.log"), lines.join("\n"));
    writeFileSync(path.join(cwd, "secret.tfvars"), 'password = "hunter2"\n');
    const { ask, refusal } = await agentIn(cwd);

    expect(await refusal("report", { file: "apply.log", lines: "200" })).toMatch(/additional properties/);
    expect(await refusal("report", { file: "secret.tfvars" })).toMatch(/^cannot read (?!.*hunter2)/s);
    expect(await refusal("report", { file: "-" })).toMatch(/no such file/);
    expect(await refusal("report", { file: "/dev/stdin" })).toMatch(/not a regular file/);
    expect(await refusal("estimate", { plan: "-" })).toMatch(/expected a run's id/);
    expect(await refusal("runs", { to: "soon" })).toMatch(/expected a date/);

    const given = { file: "apply.log", chdir: estate, all: true };
    const answers = (await ask("report", given)) + (await ask("report", { ...given, json: true }));
    expect(answers).toContain(`${estate}/main.tf:27`);
    expect(answers).not.toMatch(/hunter2|\[(TRACE|DEBUG|INFO)\]/);
  });

  it("asks --server with its token, and finds the lines in this checkout", async () => {
    const server = await startServe([], { home: await checkoutWithRun() });
    onTestFinished(() => server.kill().then(() => {}));
    const cwd = scratchDirectory();
    cpSync(path.join(estate, "main.tf"), path.join(cwd, "main.tf"));
    const { ask } = await agentIn(cwd, ["--server", server.url], { TFWALK_TOKEN: server.token });
    expect(await ask("report")).toContain("main.tf:27");
    expect(await ask("runs")).toContain("estate");
    const stranger = await agentIn(cwd, ["--server", server.url]);
    expect(await stranger.refusal("runs", {})).toMatch(/needs a token/);
  });

  it("ends when its input does", async () => {
    expect(await tfwalk(["mcp"], { input: "" })).toMatchObject({ exitCode: 0, stdout: "", stderr: "" });
  });
});
