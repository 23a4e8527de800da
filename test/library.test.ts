// The library as a program gets it: unpacked from the tarball, with no other package beside it.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { KEEP_ALL, startServe } from "./support/serve.ts";
import { isolatedEnv, repositoryRoot, scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";

const estate = path.join(repositoryRoot, "examples/estate");
const manual = readFileSync(path.join(repositoryRoot, "docs/guides/programs.md"), "utf8");
const [reading, asking] = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map(([, code]) => code);

describe("the library", { timeout: 120_000 }, () => {
  const project = mkdtempSync(path.join(tmpdir(), "tfwalk-test-"));
  const node = (code, env = {}) =>
    execa(process.execPath, ["--input-type=module", "--eval", code], {
      cwd: project,
      env: isolatedEnv(project, env),
      extendEnv: false,
    });
  const result = async (code, env = {}) => {
    const { stdout, stderr } = await node(
      `import { connect, report, trace } from "tfwalk"; import fs from "node:fs";
      console.log(JSON.stringify(await (async () => { ${code} })()));`,
      env,
    );
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  };

  beforeAll(async () => {
    // Packed from a copy with no scripts, since they would build dist again under the other suites.
    const [copy, installed] = [path.join(project, "copy"), path.join(project, "node_modules/tfwalk")];
    const manifest = JSON.parse(readFileSync(path.join(repositoryRoot, "package.json"), "utf8"));
    writeFiles(copy, { "package.json": JSON.stringify({ ...manifest, scripts: {} }) });
    cpSync(path.join(repositoryRoot, "dist"), path.join(copy, "dist"), { recursive: true });
    const packed = await execa("npm", ["pack", "--silent", "--offline"], { cwd: copy });
    mkdirSync(installed, { recursive: true });
    await execa("tar", ["-xzf", path.join(copy, packed.stdout), "--strip-components=1", "-C", installed]);
    rmSync(copy, { recursive: true });
    cpSync(path.join(estate, "main.tf"), path.join(project, "main.tf"));
    writeFileSync(path.join(project, "terraform.log"), gunzipSync(readFileSync(path.join(estate, "apply.log.gz"))));
  }, 60_000);
  afterAll(() => rmSync(project, { recursive: true }));

  it("runs the manual's example, and writes nothing", async () => {
    const before = readdirSync(project, { recursive: true });
    const { stdout, stderr } = await node(reading);
    expect(stdout).toMatch(/^main\.tf:27 /m);
    expect(stdout).toMatch(/^slow: .*time_sleep\.database/m);
    expect([stderr, readdirSync(project, { recursive: true })]).toEqual(["", before]);
  });

  it("leaves the process as it was when it is imported", async () => {
    const { stdout } = await node(`
      const look = () => [process.getActiveResourcesInfo().filter((kind) => !/Req/.test(kind)), process.eventNames(),
        Object.getOwnPropertyNames(globalThis), process.env, console.info === console.error];
      const before = JSON.stringify(look());
      await import("tfwalk");
      console.log(before + "\\n" + JSON.stringify(look()));`);
    const [before, after] = stdout.split("\n").map((line) => JSON.parse(line));
    expect(after).toEqual(before);
  });

  it("gives the command's JSON, and the same findings of a stream", async () => {
    const flags = ["--json", "--parallelism", "3", "--salt", "pepper"];
    const printed = await tfwalk(["report", "terraform.log", ...flags], { cwd: project });
    const [ofFile, ofStream] = await result(`const options = { parallelism: [3], salt: "pepper" };
      return [await report("terraform.log", options), await report(fs.createReadStream("terraform.log", "utf8"), options)];`);
    expect(ofFile).toEqual(JSON.parse(printed.stdout));
    expect(ofStream.runs[0].findings).toEqual(ofFile.runs[0].findings);
  });

  it("rejects bad input with its cause, and hands warnings to the caller", async () => {
    const [errors, warnings] = await result(`
      const warnings = [], packed = fs.readFileSync(${JSON.stringify(path.join(estate, "apply.log.gz"))});
      await report((async function* () { yield packed.subarray(0, -2000); })(), { onWarning: (line) => warnings.push(line) });
      const tries = [() => report("absent.log"), () => report(fs.createReadStream("absent.log")), () => trace("main.tf").next(),
        () => report(42), () => report("terraform.log", { timezone: "Mars" }),
        () => report("terraform.log", { parallelism: 20 }), () => report(fs.readFileSync("terraform.log", "utf8"))];
      return [await Promise.all(tries.map((attempt) => attempt().catch((error) => error.message))), warnings];`);
    const causes = [
      /absent\.log: no such file/,
      /the stream: no such file/,
      /cannot read main\.tf/,
      /a stream/,
      /Mars/,
      /a list of whole numbers/,
      /^expected the name of a file. Give .* as a stream.*\)$/,
    ];
    expect(errors).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    expect(warnings).toContainEqual(expect.stringMatching(/^the stream: .*gzip/));
  });

  it("asks a server as the manual does, and tells a refusal by its status", async () => {
    const home = scratchDirectory();
    await tfwalk(["trace", path.join(estate, "apply.log.gz"), "--project", "estate", ...KEEP_ALL], { cwd: home });
    const server = await startServe([], { home });
    onTestFinished(() => server.kill().then(() => {}));
    const env = { TFWALK_SERVER: server.url, TFWALK_TOKEN: server.token };
    const { runs } = await server.json("/api/runs/latest");
    expect((await node(asking, env)).stdout).toBe(runs[0].findings[0].title);
    const statuses = await result(
      `const { TFWALK_SERVER: url, TFWALK_TOKEN: token } = process.env, server = connect(url, { token: token + "\\n" });
      const asked = [connect(url).runs(), server.report({ id: "ffff0" }), server.runs({ since: "soon" }), server.top()];
      return Promise.all(asked.map((answer) => answer.catch((error) => error.status)));`,
      env,
    );
    expect(statuses).toMatchObject([401, 404, 400, { version: 1, runs: [] }]);
  });

  it("has types that stand alone, fit the manual and refuse a mistake", async () => {
    writeFiles(project, {
      "reading.mts": reading,
      "asking.mts": `declare const process: { env: { TFWALK_SERVER: string; TFWALK_TOKEN: string } };\n${asking}`,
      "wrong.mts": `import { connect, report, type Report, type Span } from "tfwalk";
        const title: string = ((await report("a.log")) satisfies Report).runs[0].findings[0].title;
        // @ts-expect-error
        (await report("a.log")).runs[0].fixes[0].sauce;
        // @ts-expect-error
        connect("").runs({ result: "good" });
        // @ts-expect-error
        connect("").report();`,
    });
    const tsc = path.join(repositoryRoot, "node_modules/.bin/tsc");
    const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
    const checked = await execa(tsc, [...flags, "reading.mts", "asking.mts", "wrong.mts"], {
      cwd: project,
      reject: false,
    });
    expect([checked.stdout, checked.exitCode]).toEqual(["", 0]);
  }, 60_000);
});
