import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { localStateHash } from "@tfwalk/log";
import { seriesKeyOf } from "@tfwalk/model/stored-run";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { estateLog } from "./support/estate-log.ts";
import { inIdOrder } from "./support/pipeline.ts";
import { describeWith, itWith } from "./support/programs.ts";
import { serveFleet } from "./support/serve.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";
import { runsOf } from "./support/spans.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { writeFiles } from "./support/workspace.ts";
import { HELD_APPLY, pathWith, QUICK_APPLY } from "./support/wrapping.ts";

describeWith([...SERVER_PROGRAMS, "postgres"], "a fleet's history", () => {
  const servers = sharedServers();
  const postgres = sharedPostgres();

  async function fleet() {
    const database = await postgres.createDatabase();
    const pipeline = servers.pipeline({ TFWALK_DATABASE: database, TFWALK_KEEP_SPANS: "400d" });
    async function ship(name, log) {
      writeFileSync(path.join(pipeline.directory, name), log);
      expect((await pipeline.run(["tail", "--once", name])).exitCode).toBe(0);
    }
    async function json(...args) {
      const { stdout, stderr, exitCode } = await pipeline.run([...args, "--json"]);
      if (exitCode !== 0) throw new Error(stderr);
      return JSON.parse(stdout);
    }
    return { pipeline, database, ship, json };
  }
  const idsIn = async (server) => (await server.json("/api/runs")).runs.map(({ id }) => id);
  const largeLog = async () => gunzipSync(readFileSync(await estateLog(300)));
  const LARGE = ["terraform", "providers"];

  itWith(["terraform"], "calls a script running between its runs, and incomplete once it is killed", async () => {
    const { pipeline } = await fleet();
    const [server] = await Promise.all([serveFleet(pipeline), pipeline.parser()]);
    writeFiles(pipeline.directory, { "main.tf": QUICK_APPLY });
    const script = "terraform plan; until [ -e finish ]; do sleep 0.1; done";
    const job = pipeline.run(["run", "--", "sh", "-c", script], { env: { PATH: pathWith("terraform") } });
    const results = async () => (await server.json("/api/runs")).jobs.map(({ name, result }) => `${name} ${result}`);
    try {
      await soon(results).toEqual(["sh running"]);
      const [{ id }] = (await server.json("/api/runs")).jobs;
      const { stdout } = await pipeline.run(["report", id, "--server", server.url]);
      expect(stdout).toMatch(/^sh is still going after/);
    } finally {
      job.kill("SIGKILL");
      writeFiles(pipeline.directory, { finish: "" });
    }
    await soon(results).toEqual(["sh incomplete"]);
  });

  itWith(["terraform"], "gives a run the series that its own machine does, also while it is live", async () => {
    const { pipeline, json } = await fleet();
    const [server] = await Promise.all([serveFleet(pipeline), pipeline.parser()]);
    writeFiles(pipeline.directory, { "main.tf": HELD_APPLY });
    const env = { PATH: pathWith("terraform"), OTEL_RESOURCE_ATTRIBUTES: "vcs.owner.name=shop" };
    const flags = ["-auto-approve", "-refresh=false", `-state=${path.join(pipeline.directory, "prod")}`];
    const apply = pipeline.run(["run", "--", "terraform", "apply", ...flags], { env });
    const keysIn = async (route) => (await server.json(route)).runs.map(seriesKeyOf);
    let live: unknown;
    try {
      await soon(() => keysIn("/api/live")).toMatchObject([{ owner: "shop", mode: "-refresh=false" }]);
      live = await keysIn("/api/live");
    } finally {
      writeFiles(pipeline.directory, { finish: "" });
    }
    await apply;
    const keys = (await json("runs")).runs.map(seriesKeyOf);
    expect(keys).toMatchObject([{ state: localStateHash("prod") }]);
    expect(live).toEqual(keys);
    await soon(() => keysIn("/api/runs")).toEqual(keys);
  });

  itWith(LARGE, "gives a folded run the local report, and exports only what is not folded", async () => {
    const { pipeline, ship, json } = await fleet();
    const [server, exporter] = await Promise.all([
      serveFleet(pipeline),
      pipeline.exporter(),
      pipeline.parser(),
      ship("large.log", await largeLog()),
    ]);
    const traced = await pipeline.traced(["large.log"]);
    await soon(() => idsIn(server)).toHaveLength(1);
    const [id] = await idsIn(server);
    expect(await json("report", id, "--server", server.url)).toEqual(await json("report", id));
    expect(await json("runs", "--server", server.url)).toEqual(await json("runs"));
    const whole = await pipeline.traced(["large.log", "--detail", "full"]);
    expect(whole.length).toBeGreaterThan(traced.length);
    await soon(() => server.metric("tfwalk_spans_total")).toBe(whole.length);

    await soon(() => runsOf(pipeline.exported())).toHaveLength(1);
    const namesOf = (spans) => inIdOrder(spans).map(({ spanId, name }) => `${spanId} ${name}`);
    expect(namesOf(pipeline.exported())).toEqual(namesOf(traced));
    expect(await exporter.metric("tfwalk_dropped_total")).toBe(0);
  });

  itWith(["terraform"], "explains a job as the machine that ran it does", async () => {
    const { pipeline, json } = await fleet();
    writeFiles(pipeline.directory, { "dns/main.tf": QUICK_APPLY, "db/main.tf": QUICK_APPLY });
    const script = "terraform -chdir=dns plan; terraform -chdir=db apply -auto-approve";
    const [server] = await Promise.all([
      serveFleet(pipeline),
      pipeline.parser(),
      pipeline.run(["run", "--", "sh", "-c", script], { env: { PATH: pathWith("terraform") } }),
    ]);
    await soon(() => idsIn(server)).toHaveLength(2);
    const [id] = await idsIn(server);
    const local = await json("report", "--job", id);
    expect([local.runs.length, local.job.criticalPath.length > 1]).toEqual([2, true]);
    await soon(() => json("report", "--job", id, "--server", server.url)).toEqual(local);
  });

  it("waits out a database that is down or read-only, and stores nothing twice when the topic is read again", async () => {
    const { pipeline, database, ship } = await fleet();
    const alter = (change) =>
      postgres.query(
        `${database}?options=-c%20default_transaction_read_only%3Doff`,
        `alter database ${new URL(database).pathname.slice(1)} ${change}`,
      );
    await postgres.kill();
    const [server] = await Promise.all([serveFleet(pipeline), pipeline.parser()]);
    const readiness = async () => (await server.get("/readyz")).text();
    await ship("1.log", tinyLog(Date.now()).whole("a"));
    await soon(readiness).toContain("cannot write to postgres");
    expect([(await server.get("/api/runs")).status, (await server.get("/healthz")).status]).toEqual([503, 200]);
    await soon(() => server.metric('tfwalk_dependency_up{dependency="postgres"')).toBe(0);
    await postgres.start();
    await soon(() => idsIn(server)).toHaveLength(1);

    await alter("set default_transaction_read_only = on");
    await postgres.kill().then(postgres.start);
    await ship("2.log", tinyLog(Date.now()).whole("b"));
    await soon(readiness).toBe("cannot write to postgres\n");
    await alter("reset all");
    await soon(() => idsIn(server)).toHaveLength(2);
    await soon(readiness).toBe("ok\n");

    const before = await server.json("/api/runs");
    await soon(() => server.metric("tfwalk_spans_total")).toBe(6);
    expect((await server.stop()).exitCode).toBe(0);
    await servers.kafka.withAdmin((admin) => admin.deleteGroups([`${pipeline.prefix}.serve`]));
    const again = await serveFleet(pipeline);
    await soon(() => again.metric("tfwalk_spans_total")).toBe(6);
    expect(await again.json("/api/runs")).toEqual(before);
    expect(await servers.kafka.read(`${pipeline.prefix}.dead`)).toEqual([]);
  });

  it("sets aside a record that it cannot read and a run that the database refuses, and goes on", async () => {
    const { pipeline, database, ship } = await fleet();
    const [server] = await Promise.all([serveFleet(pipeline), pipeline.parser()]);
    await server.ready();
    await postgres.query(database, "alter table runs add check (command <> 'destroy')");
    await servers.kafka.produce(`${pipeline.prefix}.spans`, [{ value: "not JSON" }, { value: '{"version":2}' }]);
    const nowMs = Date.now();
    await ship("tf.log", tinyLog(nowMs).whole("a").replace('"apply"', '"destroy"') + tinyLog(nowMs + 5000).whole("b"));
    await soon(() => server.metric("tfwalk_dropped_total")).toBe(3);
    await soon(() => idsIn(server)).toHaveLength(1);
    const letters = await servers.kafka.read(`${pipeline.prefix}.dead`);
    expect(letters.map(({ headers }) => headers.reason).sort()).toEqual(["failed", "newer_version", "unreadable"]);

    await postgres.query(database, "alter table runs drop constraint runs_command_check");
    const { key, value } = letters.find(({ headers }) => headers.reason === "failed");
    await servers.kafka.produce(`${pipeline.prefix}.spans`, [{ key, value }]);
    await soon(() => idsIn(server)).toHaveLength(2);
  });

  it("stops the work of callers that have left", async () => {
    const { pipeline, database } = await fleet();
    const server = await (await serveFleet(pipeline, ["--request-timeout", "10m"])).ready();
    const holder = new pg.Client(database);
    onTestFinished(() => holder.end());
    await holder.connect();
    await holder.query("begin; lock table spans, runs");
    const leaving = new AbortController();
    const init = { signal: leaving.signal, headers: { authorization: `Bearer ${server.token}` } };
    const stuck = [
      "runs",
      "page/runs/abcdef12",
      "page/runs/abcdef12",
      "page/runs/abcdef13",
      "runs",
      "runs",
      "runs",
    ].map((route) => fetch(`${server.url}/api/${route}`, init).catch(() => "left"));
    const behind = sleep(500).then(() => server.get("/api/runs?unknown=1"));
    expect(await Promise.race([behind, sleep(1500, "waits")])).toBe("waits");
    leaving.abort();
    expect(new Set(await Promise.all(stuck))).toEqual(new Set(["left"]));
    expect((await behind).status).toBe(400);
  });

  it("gives up on requests that take too long, answers /healthz meanwhile, and recovers", async () => {
    const { pipeline, database } = await fleet();
    const server = await (await serveFleet(pipeline, ["--request-timeout", "3s"])).ready();
    const holder = new pg.Client(database);
    onTestFinished(() => holder.end());
    await holder.connect();
    await holder.query("begin; lock table runs");
    const stuck = Array.from({ length: 8 }, () => server.get("/api/runs"));
    expect((await Promise.race([...stuck, server.get("/healthz")])).status).toBe(200);
    for (const response of await Promise.all(stuck)) {
      expect([response.status, (await response.json()).error]).toEqual([504, expect.stringContaining("within 3 s")]);
    }
    await holder.query("rollback");
    await soon(async () => (await server.get("/api/runs")).status).toBe(200);
  });
});
