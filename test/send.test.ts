// What a runner does with --server, against a stand-in that can be made to fail. send-serve.test.ts has the real one.
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { startProcess } from "./support/pipeline.ts";
import { describeWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { forReadingOnly, refusing, startProxy, startStandIn } from "./support/stand-in-server.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { isolatedEnv, scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, pathWith, QUICK_APPLY, readIn, tracedIn, waitFor } from "./support/wrapping.ts";

const TOKEN = "tfwalk1_0123456789abcdef";
const APPLY = ["terraform", "apply", "-auto-approve"];
const warningsIn = ({ stderr }) => stderr.split("\n").filter((line) => line.includes("warning"));
const eventsAt = ({ taken }) => taken.flatMap(({ events }) => events);
const hasEnded = (server) => eventsAt(server).some(({ kind }) => kind === "end");
const variables = ({ url }, token = TOKEN) => ({ TFWALK_SERVER: url, TFWALK_TOKEN: token, TFWALK_STATE: "state" });

function withLog() {
  const cwd = scratchDirectory();
  writeFiles(cwd, { "tf.log": tinyLog().whole("a", "b") });
  return cwd;
}

describeWith(["terraform"], "run with a server", () => {
  const run = (cwd, env, flags = [], command = APPLY) =>
    tfwalk(["run", ...flags, "--", ...command], { cwd, env: { PATH: pathWith("terraform"), ...env } });

  it.each([
    ["may send", undefined, true],
    ["may only read", forReadingOnly, false],
  ])("keeps its summary, history and backend with a token that %s", async (_what, fault, sent) => {
    const [server, backend, cwd] = [await startStandIn(fault), await startReceiver(), configuration(QUICK_APPLY)];
    const result = await run(cwd, variables(server), ["--otlp", backend.url]);
    expect([result.exitCode, warningsIn(result), hasEnded(server)]).toEqual([0, [], sent]);
    expect(result.stderr).toContain("terraform apply");
    expect(backend.requests).not.toEqual([]);
    expect((await tfwalk(["report", "--state", "state"], { cwd })).stdout).toContain("terraform apply");
    expect(existsSync(path.join(cwd, "state/outbox"))).toBe(false);
  });

  it.each([
    ["hangs", () => true],
    ["fails", refusing(503)],
  ])("warns once of a server that %s, and tail --once ships the run later", async (_what, fault) => {
    const [server, cwd] = [await startStandIn(fault), configuration(QUICK_APPLY)];
    const result = await run(cwd, variables(server));
    expect([result.exitCode, warningsIn(result)]).toEqual([0, [expect.stringContaining("tfwalk tail --once")]]);
    server.fault = undefined;
    expect((await tfwalk(["tail", "--once"], { cwd, env: variables(server) })).exitCode).toBe(0);
    expect(hasEnded(server)).toBe(true);
  });

  it("runs Terraform whatever the variable holds, and refuses only a wrong flag", async () => {
    const cwd = configuration(QUICK_APPLY);
    const result = await run(cwd, variables({ url: "tfwalk:4680" }));
    expect([result.exitCode, warningsIn(result)]).toEqual([0, [expect.stringContaining("expected a URL")]]);
    expect((await run(cwd, {}, ["--server", "tfwalk:4680"])).exitCode).toBe(2);
  });

  it("gives the token to a script, and neither to Terraform nor to any file", async () => {
    const [server, temporary] = [await startStandIn(refusing(503)), scratchDirectory()];
    const cwd = configuration(`resource "terraform_data" "spy" {
      provisioner "local-exec" { command = "env >env.txt; cp -R $TMPDIR copy" }
    }`);
    const env = { ...variables(server), TMPDIR: temporary };
    const script = ["sh", "-c", `${APPLY.join(" ")} >/dev/null; echo "$TFWALK_TOKEN"`];
    expect((await run(cwd, env, ["--keep-log", "kept.log"], script)).stdout).toBe(TOKEN);
    await tfwalk(["shims", "shims"], { cwd, env: { ...env, PATH: pathWith("terraform") } });
    expect(readIn(cwd, "env.txt")).toContain("TFWALK_SERVER=");
    const files = readdirSync(cwd, { recursive: true }).filter((name) =>
      statSync(path.join(cwd, name), { throwIfNoEntry: false })?.isFile(),
    );
    expect(files.filter((name) => readFileSync(path.join(cwd, name), "latin1").includes(TOKEN))).toEqual([]);
  });

  it("sends from a shim, in silence", async () => {
    const [server, cwd] = [await startStandIn(), configuration(QUICK_APPLY)];
    await tfwalk(["shims", "shims"], { cwd, env: { PATH: pathWith("terraform") } });
    const env = isolatedEnv(cwd, {
      ...variables(server),
      PATH: `${cwd}/shims:${path.dirname(program("terraform"))}:/usr/bin:/bin`,
    });
    expect((await execa(`${cwd}/shims/terraform`, APPLY.slice(1), { cwd, env, extendEnv: false })).stderr).toBe("");
    expect(hasEnded(server)).toBe(true);
  });
});

describe("trace with a server", () => {
  it("sends a log, and prints the same as without one", async () => {
    const [server, cwd] = [await startStandIn(), withLog()];
    const trace = async (env) => {
      const { stdout, exitCode } = await tfwalk(["trace", "tf.log", "--out", "-"], { cwd, env });
      return { stdout, exitCode };
    };
    const alone = await trace({ TFWALK_STATE: "state" });
    expect([await trace(variables(server)), hasEnded(server)]).toEqual([alone, true]);
    // As in a job that has the server's own token for the gate.
    for (const fault of [forReadingOnly, refusing(405), refusing(401)]) {
      server.fault = fault;
      expect(await trace(variables(server, "the-servers-own"))).toEqual(alone);
    }
    expect(await trace(variables(server))).toEqual({ ...alone, exitCode: 1 });
  });

  it("warns once before the token crosses a network in clear, as a command that reads does", async () => {
    const [server, proxy, cwd] = [await startStandIn(), await startProxy(), withLog()];
    const env = { ...variables({ url: server.url.replace("127.0.0.1", "fleet.test") }), HTTP_PROXY: proxy.url };
    for (const args of [["trace", "tf.log", "tf.log"], ["runs"]]) {
      expect(warningsIn(await tfwalk(args, { cwd, env }))).toEqual([expect.stringContaining("in clear")]);
    }
    expect(hasEnded(server)).toBe(true);
  });
});

describe("tail with a server", () => {
  const once = (cwd, env, ...flags) => tfwalk(["tail", "--once", "tf.log", ...flags], { cwd, env });
  const runsIn = async (cwd) => JSON.parse((await tfwalk(["runs", "--json", "--state", "state"], { cwd })).stdout).runs;

  it("only ships, unless it is asked for something that takes tracing here", async () => {
    const [server, cwd, other] = [await startStandIn(), withLog(), withLog()];
    expect((await once(cwd, variables(server))).exitCode).toBe(0);
    expect([hasEnded(server), existsSync(path.join(cwd, "state/traces"))]).toEqual([true, false]);
    server.taken.length = 0;
    expect((await once(other, variables(server), "--out", "trace.jsonl")).exitCode).toBe(0);
    expect([hasEnded(server), tracedIn(other).length > 0]).toEqual([true, true]);
  });

  it.each([
    ["says so", forReadingOnly],
    ["fails", refusing(503)],
  ])("traces here with a token for reading, when the server %s", async (_what, fault) => {
    const [server, cwd] = [await startStandIn(fault), scratchDirectory()];
    writeFiles(cwd, { "tf.log": tinyLog(Date.now()).whole("a") });
    expect((await once(cwd, variables(server, "the-servers-own"), "--ship-timeout", "100ms")).exitCode).toBe(0);
    expect(await runsIn(cwd)).toHaveLength(1);
    expect(server.requests.filter(({ bytes }) => bytes > 0)).toEqual([]);
  });

  it("stops reading when its token is revoked, and leaves no gap once it has another", async () => {
    const [server, cwd, log] = [await startStandIn(), scratchDirectory(), tinyLog(Date.now())];
    writeFiles(cwd, { "tf.log": log.start() + log.begin("a") });
    const tail = startProcess(["tail", "tf.log"], { home: cwd, env: variables(server) });
    onTestFinished(() => tail.kill());
    await waitFor(() => eventsAt(server).length > 0);
    server.fault = (response, { records }) => eventsAt({ taken: records }).length > 0 && refusing(401)(response);
    appendFileSync(path.join(cwd, "tf.log"), log.end("a") + log.resource("b"));
    await waitFor(() => tail.stderr().includes("refused the token"));
    await tail.stop();

    server.fault = undefined;
    expect((await once(cwd, variables(server, "tfwalk1_another"))).exitCode).toBe(0);
    const numbers = new Set(server.taken.flatMap(({ first, events }) => events.map((_, index) => first + index)));
    expect([...numbers].sort((a, b) => a - b)).toEqual([...Array(numbers.size).keys()]);
    expect([hasEnded(server), new Set(server.taken.map(({ runId }) => runId)).size]).toEqual([true, 1]);
  });
});
