import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { execa, execaSync } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { startServe } from "./support/serve.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { isolatedEnv, repositoryRoot, scratchDirectory, tfwalk, tfwalkCommand } from "./support/workspace.ts";

async function serving(args = [], env = {}, home = scratchDirectory()) {
  const server = await startServe(args, { home, env });
  onTestFinished(() => server.kill().then(() => {}));
  return server;
}

/** `fetch` would not send another Host. */
async function statusFor(server, route, headers) {
  const [response] = await once(request(server.url + route, { headers }).end(), "response");
  response.resume();
  return response.statusCode;
}

const failureOf = async (answer) => [(await answer).status, (await (await answer).json()).error];

describe("serve", () => {
  it("serves this machine's runs with no flags, even where variables are set for a fleet's runner", async () => {
    const [home, project] = [scratchDirectory(), "'; DROP TABLE runs; --"];
    const server = await serving([], { TFWALK_BROKERS: "127.0.0.1:1" }, home);
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect((await server.json("/api/runs")).runs).toEqual([]);
    writeFileSync(path.join(home, "tf.log"), tinyLog(Date.now()).whole("a"));
    await tfwalk(["trace", "tf.log", "--project", project], { cwd: home });

    const answer = await server.json(`/api/runs?${new URLSearchParams({ project })}`);
    expect(answer.runs).toMatchObject([{ project, command: "apply" }]);
    expect(answer).toEqual(JSON.parse((await tfwalk(["runs", "--json"], { cwd: home })).stdout));
    expect((await server.get("/readyz")).status).toBe(200);
    expect((await server.stop()).exitCode).toBe(0);
    expect(server.log().filter(({ level }) => level > 30)).toEqual([]);
  });

  it("answers only to a loopback Host when it made its own token, unless a proxy guards it", async () => {
    const [bare, proxied] = await Promise.all([serving(), serving(["--behind-proxy"])]);
    const authorization = `Bearer ${bare.token}`;
    for (const host of ["localhost:4680", "LOCALHOST", "127.0.0.1", "[::1]:80"]) {
      expect(await statusFor(bare, "/api/runs", { host, authorization }), host).toBe(200);
    }
    for (const host of ["tfwalk.example", "localhost.example", "127.0.0.1.example:4680", "0.0.0.0"]) {
      for (const route of ["/", "/api/runs"])
        expect(await statusFor(bare, route, { host, authorization }), host).toBe(403);
    }
    expect(await statusFor(proxied, "/api/runs", { host: "tfwalk.example" })).toBe(200);
  });

  it("wants its token on every /api route, and only in the header", async () => {
    const token = "s3cret:with@signs!";
    const server = await serving([], { TFWALK_TOKEN: token });
    const routes = ["/api/runs", "/api/live", "/api/trends", "/api/none", "/%61pi/runs", `/api/runs?token=${token}`];
    for (const route of routes) {
      for (const authorization of ["", "Bearer", "Bearer wrong", `Basic ${token}`, `Bearer ${token}x`]) {
        expect((await server.get(route, { authorization })).status, `${route} ${authorization}`).toBe(401);
      }
    }
    expect(await statusFor(server, "/api/runs", { host: "tfwalk.example", authorization: `bearer ${token}` })).toBe(
      200,
    );
    expect(await statusFor(server, "/healthz", {})).toBe(200);
    expect((await tfwalk(["runs", "--server", server.url], { env: { TFWALK_TOKEN: token } })).exitCode).toBe(0);
    expect(server.stderr()).not.toContain(token);
  });

  it("says why it refuses a request", async () => {
    const { get, url, token } = await serving();
    const refused = {
      "limit=0": /limit/,
      "limit=1000000": /limit/,
      "since=soon": /since/,
      "porject=a": /porject/,
      "project=a%00b": /NUL/,
      [`project=${"a".repeat(9000)}`]: /8192 characters/,
      ["where=a=b&".repeat(65)]: /64 parameters/,
    };
    for (const [query, why] of Object.entries(refused)) {
      expect(await failureOf(get(`/api/runs?${query}`))).toEqual([400, expect.stringMatching(why)]);
    }
    expect(await failureOf(get("/api/nothing"))).toEqual([404, "There is no such route."]);
    expect(
      await failureOf(fetch(`${url}/api/runs`, { method: "DELETE", headers: { authorization: `Bearer ${token}` } })),
    ).toEqual([405, expect.stringMatching(/reads/)]);
  });

  it("hangs up on a caller that never finishes its request", async () => {
    const socket = connect(Number(new URL((await serving()).url).port), "127.0.0.1");
    socket.write("GET /healthz HTTP/1.1\r\n");
    expect(await text(socket)).toMatch(/^HTTP\/1.1 408/);
  });

  it("says what is wrong with its flags, and quotes no password", async () => {
    const taken = await tfwalk(["serve", "--port", new URL((await serving()).url).port]);
    expect([taken.exitCode, taken.stderr]).toEqual([1, expect.stringContaining("address already in use")]);
    const brokers = await tfwalk(["serve", "--port", "0", "--brokers", "127.0.0.1:1"]);
    expect([brokers.exitCode, brokers.stderr]).toEqual([2, expect.stringContaining("needs --database")]);
    const otlp = await tfwalk(["serve", "--port", "0", "--brokers", "127.0.0.1:1", "--otlp", "http://127.0.0.1:1"]);
    expect([otlp.exitCode, otlp.stderr]).toEqual([2, expect.stringContaining("Give --otlp to tfwalk exporter")]);
    const database = await tfwalk(["serve", "--port", "0", "--database", "mysql://me:hunter2@127.0.0.1:1/a"]);
    expect([database.exitCode, database.stderr]).toEqual([2, expect.not.stringContaining("hunter2")]);
  });
});

const noNamespace = execaSync("unshare", ["-rn", "ip", "link"], { reject: false }).failed;

describe.skipIf(noNamespace)("serve, in a network of its own", () => {
  async function alone(args, env = {}) {
    const script = path.join(repositoryRoot, "test/support/serve-alone.mjs");
    const options = { env: isolatedEnv(scratchDirectory(), env), extendEnv: false };
    const command = [process.execPath, script, ...tfwalkCommand, "serve", ...args];
    return JSON.parse((await execa("unshare", ["-rn", ...command], options)).stdout);
  }

  it("listens beyond loopback only with a token or a proxy", async () => {
    const anywhere = ["--host", "0.0.0.0"];
    expect(await alone([])).toEqual({ loopback: 401, beyond: "ECONNREFUSED" });
    for (const host of ["0.0.0.0", "::", "192.0.2.1", ""]) {
      expect(await alone(["--host", host], { TFWALK_TOKEN: "" })).toEqual({
        exitCode: 2,
        stderr: expect.stringMatching(/TFWALK_TOKEN.*--behind-proxy/),
      });
    }
    expect(await alone(anywhere, { TFWALK_TOKEN: "token" })).toEqual({ loopback: 401, beyond: 401 });
    expect(await alone([...anywhere, "--behind-proxy"])).toEqual({ loopback: 200, beyond: 200 });
  });

  it("serves metrics beyond loopback only when it is asked to", async () => {
    const env = { TFWALK_METRICS_PORT: "9464", ASK: "http://host:9464/metrics" };
    expect(await alone([], env)).toEqual({ loopback: 200, beyond: "ECONNREFUSED" });
    expect(await alone(["--metrics-host", "0.0.0.0"], env)).toEqual({ loopback: 200, beyond: 200 });
  });
});
