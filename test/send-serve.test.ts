// Real Terraform sends to a real serve.
import { existsSync } from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { freePort } from "./support/ports.ts";
import { describeWith, itWith } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { serveFleet, startServe } from "./support/serve.ts";
import { makeCertificate } from "./support/server-process.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers } from "./support/shared-servers.ts";
import { startProxy } from "./support/stand-in-server.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, fileAppears, HELD_APPLY, pathWith, QUICK_APPLY } from "./support/wrapping.ts";

const OWN_TOKEN = "the-servers-own";
const soon = (look) => expect.poll(look, { timeout: 60_000, interval: 250 });
const warningsIn = ({ stderr }) => stderr.split("\n").filter((line) => line.includes("warning"));

async function fleet(home = scratchDirectory()) {
  const create = ["token", "create", "shop", "--projects", "shop/*", "--send", "--attribute", "team=shop"];
  const token = (await tfwalk(create, { cwd: home })).stdout;
  async function serve(args = []) {
    const server = await startServe(args, { home, env: { TFWALK_TOKEN: OWN_TOKEN } });
    onTestFinished(() => server.kill());
    return server;
  }
  return { home, token, serve };
}

const apply = (cwd, env, project = "shop/dns") =>
  tfwalk(["run", "--project", project, "--", "terraform", "apply", "-auto-approve"], {
    cwd,
    env: { PATH: pathWith("terraform"), ...env },
  });
const json = async (cwd, args, env = {}) => JSON.parse((await tfwalk([...args, "--json"], { cwd, env })).stdout);

describeWith(["terraform"], "a runner and serve", () => {
  itWith(["openssl"], "meet through a proxy's tunnel, under a private authority, once that is trusted", async () => {
    const [{ home, token, serve }, proxy, cwd] = [await fleet(), await startProxy(), configuration(QUICK_APPLY)];
    const { cert, key } = await makeCertificate(home, "fleet", "DNS:fleet.test");
    const port = new URL((await serve(["--tls-cert", cert, "--tls-key", key])).url).port;
    const env = { TFWALK_SERVER: `https://fleet.test:${port}`, TFWALK_TOKEN: token, HTTPS_PROXY: proxy.url };
    expect(warningsIn(await apply(cwd, env))).toEqual([expect.stringContaining("NODE_EXTRA_CA_CERTS")]);

    const trusting = { ...env, NODE_EXTRA_CA_CERTS: cert };
    expect(warningsIn(await apply(cwd, trusting))).toEqual([]);
    const { runs } = await json(cwd, ["runs"]);
    const reading = { ...trusting, TFWALK_TOKEN: OWN_TOKEN };
    await soon(async () => (await json(cwd, ["runs"], reading)).runs.length).toBe(2);
    const [there, here] = [await json(cwd, ["report", runs[1].id], reading), await json(cwd, ["report", runs[1].id])];
    expect(there.findings).toEqual(here.findings);
    expect(there.wallTimePartsMs).toEqual(here.wallTimePartsMs);
    expect(new Set(proxy.asked)).toEqual(new Set([`CONNECT fleet.test:${port}`]));
  });

  it("lose nothing to an outage, and keep nothing that is refused", async () => {
    const [{ home, token, serve }, cwd, port] = [await fleet(), configuration(QUICK_APPLY), await freePort()];
    const env = { TFWALK_SERVER: `http://127.0.0.1:${port}`, TFWALK_TOKEN: token, TFWALK_STATE: "state" };
    const outcome = (result) => [result.exitCode, warningsIn(result), existsSync(path.join(cwd, "state/outbox"))];
    const warned = (text, isKept) => [0, [expect.stringContaining(text)], isKept];
    expect(outcome(await apply(cwd, env, "bank/core"))).toEqual(warned("connection refused", true));
    expect(outcome(await apply(cwd, env))).toEqual(warned("connection refused", true));

    const server = await serve(["--port", String(port)]);
    expect(outcome(await apply(cwd, env))).toEqual(warned("refused run", false));
    expect(outcome(await apply(cwd, { ...env, TFWALK_TOKEN: OWN_TOKEN }))).toEqual([0, [], false]);
    const projects = async () => (await server.json("/api/runs")).runs.map(({ project }) => project);
    await soon(projects).toEqual(["shop/dns", "shop/dns"]);

    await tfwalk(["token", "revoke", "shop"], { cwd: home });
    const probe = () =>
      fetch(`${server.url}/api/records`, { method: "POST", headers: { authorization: `Bearer ${token}` } });
    await vi.waitUntil(async () => (await probe()).status === 401, { timeout: 60_000, interval: 250 });
    expect(outcome(await apply(cwd, env))).toEqual(warned("refused the token", false));
  });

  it("keep a run, and say why, when serve refuses its own name or the path", async () => {
    const [{ home, token }, proxy, cwd] = [await fleet(), await startProxy(), configuration(QUICK_APPLY)];
    const server = await startServe([], { home });
    onTestFinished(() => server.kill());
    for (const [TFWALK_SERVER, why] of [
      [server.url.replace("127.0.0.1", "fleet.test"), /answers only to localhost.* did not take/],
      [`${server.url}/api`, /takes a POST at \/api\/records.* did not take/],
    ]) {
      expect((await apply(cwd, { TFWALK_SERVER, TFWALK_TOKEN: token, HTTP_PROXY: proxy.url })).stderr).toMatch(why);
    }
  });

  it("send spans once, from the one that has a backend or else from serve", async () => {
    const [{ token, serve }, cwd] = [await fleet(), configuration(QUICK_APPLY)];
    const [runners, servers] = [await startReceiver(), await startReceiver()];
    const env = { TFWALK_TOKEN: token, TFWALK_OTLP: runners.url, TFWALK_ALERT_WEBHOOK: runners.url };
    const warnedBeside = async ({ url }) => warningsIn(await apply(cwd, { ...env, TFWALK_SERVER: url }));
    const exporting = await serve(["--otlp", servers.url]);
    expect(await warnedBeside(exporting)).toEqual([expect.stringContaining("warning: --otlp is not used")]);
    await soon(() => servers.requests).not.toEqual([]);
    expect(runners.requests).toEqual([]);
    await exporting.stop();

    const alerting = await serve(["--alert-webhook", servers.url]);
    expect(await warnedBeside(alerting)).toEqual([expect.stringContaining("warning: --alert-webhook is not used")]);
    expect(runners.requests.map(({ url }) => url)).toContain("/v1/traces");
  });

  it("have a run once, with the token's attributes, when they share a state directory", async () => {
    const cwd = configuration(HELD_APPLY);
    const { token, serve } = await fleet(cwd);
    const server = await serve();
    const applying = apply(cwd, { TFWALK_SERVER: server.url, TFWALK_TOKEN: token });
    onTestFinished(() => writeFiles(cwd, { finish: "" }));
    await fileAppears(cwd, "started");
    await soon(async () => (await server.json("/api/live")).runs.length).toBe(1);
    writeFiles(cwd, { finish: "" });
    expect(warningsIn(await applying)).toEqual([]);
    await soon(async () => (await server.json("/api/live")).runs).toEqual([]);
    expect((await server.json("/api/runs")).runs).toMatchObject([{ project: "shop/dns", result: "success" }]);

    // This one ends before any of it has been sent.
    await apply(cwd, { TFWALK_SERVER: server.url, TFWALK_TOKEN: token });
    await soon(async () => (await server.json("/api/runs?where=team%3Dshop")).runs.length).toBe(2);
  });
});

describeWith(["terraform", ...SERVER_PROGRAMS, "postgres"], "a runner and a serve in front of Kafka", () => {
  const [servers, postgres] = [sharedServers(), sharedPostgres()];

  it("store the run with the runner's own findings, and leave spans to the exporter", async () => {
    const [database, cwd, backend] = [
      await postgres.createDatabase(),
      configuration(QUICK_APPLY),
      await startReceiver(),
    ];
    const create = ["token", "create", "shop", "--projects", "shop/*", "--send", "--read", "--database", database];
    const pipeline = servers.pipeline({ TFWALK_DATABASE: database });
    const [{ stdout: token }, server] = await Promise.all([
      tfwalk(create, { cwd }),
      serveFleet(pipeline),
      pipeline.parser(),
    ]);
    const env = { TFWALK_SERVER: server.url, TFWALK_TOKEN: token };
    const applied = await apply(cwd, { ...env, TFWALK_OTLP: backend.url });
    expect([warningsIn(applied), backend.requests]).toEqual([[expect.stringContaining("--otlp is not used")], []]);
    const [{ id }] = (await json(cwd, ["runs"])).runs;
    await soon(async () => (await json(cwd, ["runs"], env)).runs).toMatchObject([{ id }]);
    expect((await json(cwd, ["report", id], env)).findings).toEqual((await json(cwd, ["report", id])).findings);
  });
});
