import { randomUUID } from "node:crypto";
import path from "node:path";
import { LogReader } from "@tfwalk/log";
import { openHistory } from "@tfwalk/store/history";
import { encodeEvents } from "@tfwalk/stream";
import { describe, expect, it, onTestFinished } from "vitest";
import { LIMITS } from "../services/server/src/intake/limits.ts";
import { postgresStore, sqliteStore } from "./support/history-stores.ts";
import { createPipeline } from "./support/pipeline.ts";
import { describeWith } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { grantOf, post, tokenIn } from "./support/records.ts";
import { serveFleet } from "./support/serve.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";
import { spansOf } from "./support/spans.ts";
import { tinyLog } from "./support/tiny-log.ts";

/** Each method gives the next records of one run. */
function runner(startMs = Date.now()) {
  const [log, reader] = [tinyLog(startMs), new LogReader({ source: randomUUID() })];
  const run = { id: undefined };
  const context = { resource: { "terraform.project": "shop" }, supervised: true };
  const encode = (batches) =>
    batches.flatMap((batch) => {
      run.id = batch.runId;
      return encodeEvents(batch, { context, writtenAtMs: Date.now() });
    });
  const read = (text) => encode(reader.push(Buffer.from(text)));
  return Object.assign(run, {
    start: () => read(log.whole("a") + log.begin("slow")),
    silent: (ms) => encode(reader.heartbeat(ms)),
    end: (laterMs = 0) => [
      ...read(tinyLog(startMs + laterMs + 100).end("slow")),
      ...encode(reader.finish({ reason: "exit", exitCode: 0 })),
    ],
  });
}

/** It answers 503 while it is `away`. */
async function receiverOf(read) {
  const state = { away: false, taken: [] };
  const receiver = await startReceiver((response, request) => {
    if (!state.away) state.taken.push(...read(request));
    response.writeHead(state.away ? 503 : 200, { "content-type": "application/json" }).end("{}");
  });
  return Object.assign(state, receiver);
}
const startWebhook = () => receiverOf(({ json }) => [json.status]);
const startBackend = () => receiverOf(({ bytes }) => spansOf(String(bytes)));

async function team(pipeline, store) {
  const storeFlags = Object.entries(store.options).flatMap(([name, value]) => [`--${name}`, value]);
  const [token, history] = [await tokenIn(store.options), await openHistory(store.options)];
  onTestFinished(history.close);
  return {
    history,
    store,
    forget: (id) => pipeline.run(["forget", id, ...storeFlags]),
    /** The result of each run that is stored. */
    results: async (id) => (await history.findRuns(id).catch(() => [])).map(({ result }) => result),
    async serve(flags = [], env = { TFWALK_BROKERS: undefined, TFWALK_REDIS: undefined }) {
      const serve = await serveFleet(pipeline, [...storeFlags, ...flags], {
        env: { TFWALK_TOKEN: "reads-all", OTEL_EXPORTER_OTLP_PROTOCOL: "http/json", ...env },
      });
      return Object.assign(serve, {
        send: (values) =>
          soon(async () => (await post(serve, token, values)).json()).toEqual({ version: 1, refused: [] }),
        live: async () => (await serve.json("/api/live")).runs.map(({ id, status }) => [id, status]),
      });
    },
  };
}

async function alone(postgres?) {
  const pipeline = createPipeline({});
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") process.stderr.write(pipeline.started.map((one) => one.stderr()).join(""));
    return pipeline.close();
  });
  return team(pipeline, postgres ? await postgresStore(postgres) : sqliteStore(path.join(pipeline.directory, "state")));
}

describe("a serve with no Kafka", () => {
  it("shows a run live and stores it while the backend is down, and exports it after a kill", async () => {
    const [backend, { serve, results, history }, run] = [await startBackend(), await alone(), runner()];
    backend.away = true;
    const first = await serve(["--otlp", backend.url]);
    expect(await first.metric("tfwalk_open_runs")).toBeUndefined();
    const start = run.start();
    await first.send(start);
    await soon(first.live).toEqual([[run.id, "running"]]);
    expect(await (await first.get(`/api/runs/${run.id}/spans`)).text()).toContain("null_resource.slow");
    const end = run.end();
    await first.send(end);
    await soon(() => results(run.id)).toEqual(["success"]);
    await soon(first.live).toEqual([]);
    await soon(() => first.metric('tfwalk_dependency_up{dependency="backend"')).toBe(0);
    expect(await first.metric("tfwalk_run_duration_seconds_count")).toBe(1);
    expect(await first.status("/readyz")).toBe(200);
    await first.kill();

    backend.away = false;
    const second = await serve(["--otlp", backend.url]);
    await soon(() => backend.taken.map(({ type }) => type)).toEqual(["vertex", "vertex", "walk", "run"]);
    // As when a request was repeated before the run was stored.
    await history.waiting.append([...start, ...end].map((value) => ({ runId: run.id, sender: "runners", value })));
    await soon(history.waiting.activeRuns).toEqual([]);
    await soon(() => history.waiting.oldestSpans(1)).toEqual([]);
    expect((await second.stop()).exitCode).toBe(0);
    expect(backend.taken).toHaveLength(4);
  });

  it("tells each notice once and in order, through restarts and a webhook that is down", async () => {
    const [webhook, { serve, history }, run] = [await startWebhook(), await alone(), runner()];
    const flags = ["--alert-webhook", webhook.url, "--stalled", "1s"];
    const first = await serve(flags);
    await first.send([...run.start(), ...run.silent(5000)]);
    await soon(() => webhook.taken).toEqual(["firing"]);
    await first.stop();

    webhook.away = true;
    const second = await serve(flags);
    await soon(second.live).toEqual([[run.id, "running"]]);
    await second.send(run.end(6000));
    await soon(() => webhook.requests.length).toBeGreaterThan(1);
    await second.kill();
    webhook.away = false;
    await serve(flags);
    await soon(async () => (await history.waiting.notices()).size).toBe(0);
    expect(webhook.taken).toEqual(["firing", "resolved"]);
  });

  it("gives up a run whose runner has vanished, and completes it when that comes back", async () => {
    const [{ serve, results }, run] = [await alone(), runner()];
    const first = await serve(["--abandon-after", "1s"]);
    await first.send(run.start());
    await soon(() => results(run.id)).toEqual(["incomplete"]);
    await soon(first.live).toEqual([]);
    await first.stop();
    await (await serve()).send(run.end());
    await soon(() => results(run.id)).toEqual(["success"]);
  });

  it("loses only the run whose record makes a stage throw, also after a restart", async () => {
    const [{ serve, results, history }, good, bad] = [await alone(), runner(), runner()];
    const start = bad.start();
    const { first, events } = JSON.parse(start.at(-1));
    const gap = JSON.stringify({ ...JSON.parse(bad.end()[0]), first: first + events.length + 5 });
    const values = [...start, "not a record", gap];
    await history.waiting.append(values.map((value) => ({ runId: bad.id, sender: "runners", value })));
    const one = await serve();
    await one.send(good.start());
    await soon(() => results(bad.id)).toEqual(["incomplete"]);
    await soon(() => one.metric("tfwalk_dropped_total")).toBe(2);
    await one.stop();
    const two = await serve();
    await two.send(good.end());
    await soon(() => results(good.id)).toEqual(["success"]);
    expect(await two.metric("tfwalk_dropped_total")).toBe(0);
  });

  it("tells a token with too much unread why it must wait, until the stages have caught up, and no other", async () => {
    const [{ serve, history, store }, behind, run] = [await alone(), runner(), runner()];
    const flood = await history.createToken(grantOf("flood", ["shop"]), { shared: true });
    const [value] = behind.start();
    await history.waiting.append([{ runId: behind.id, sender: "flood", value }]);
    store.execute(`update waiting_runs set next = ${LIMITS.unreadBytes + 1}`);
    store.execute(`update stage_lease set owner = 'another', until_ms = ${Number.MAX_SAFE_INTEGER}`);
    const [server, start] = [await serve(), run.start()];
    const answer = async () => {
      const response = await post(server, flood, start);
      return [response.status, response.headers.get("retry-after"), (await response.json()).error];
    };
    await soon(answer).toEqual([429, "1", "A token may have 256 MiB of unread records."]);
    await server.send(runner().start());
    store.execute("update stage_lease set until_ms = 0");
    await soon(answer).toEqual([200, null, undefined]);
  });

  it("forgets a run that is open, with all that waits of it, for good", async () => {
    const [backend, webhook, { serve, history, forget, results }] = [
      await startBackend(),
      await startWebhook(),
      await alone(),
    ];
    [backend.away, webhook.away] = [true, true];
    const [secret, other] = [runner(), runner()];
    const server = await serve(["--otlp", backend.url, "--alert-webhook", webhook.url, "--stalled", "1s"]);
    await server.send([...secret.start(), ...secret.silent(5000)]);
    await soon(() => backend.requests.length * webhook.requests.length).toBeGreaterThan(0);
    expect((await forget(secret.id.slice(0, 12))).exitCode).toBe(0);
    await soon(server.live).toEqual([]);
    await server.send([...secret.end(6000), ...other.start(), ...other.end()]);
    await soon(() => String(backend.requests.at(-1).bytes)).toContain(other.id);
    [backend.away, webhook.away] = [false, false];
    await soon(() => backend.taken).toHaveLength(4);
    expect(JSON.stringify(backend.taken)).not.toContain(secret.id);
    expect(await results(secret.id)).toEqual([]);
    expect(await history.waiting.idsBeginning(secret.id)).toEqual([]);
    await server.stop();
    expect(webhook.taken).toEqual([]);
  });

  describeWith(["postgres"], "on PostgreSQL", () => {
    const postgres = sharedPostgres();

    it("does the stages in one of two, and the other takes over", async () => {
      const [backend, webhook, { serve, results }, run] = [
        await startBackend(),
        await startWebhook(),
        await alone(postgres),
        runner(),
      ];
      const flags = ["--otlp", backend.url, "--alert-webhook", webhook.url, "--stalled", "1s"];
      const old = await serve(flags);
      await old.send(run.start());
      await soon(old.live).toEqual([[run.id, "running"]]);
      const heir = await serve(flags);
      await heir.send(run.silent(5000));
      await soon(() => webhook.taken).toEqual(["firing"]);
      await soon(() => backend.taken).toHaveLength(1);
      expect(await heir.metric("tfwalk_open_runs")).toBe(0);
      await old.stop();
      await soon(heir.live).toEqual([[run.id, "running"]]);
      await heir.send(run.end(6000));
      await soon(() => results(run.id)).toEqual(["success"]);
      await soon(() => backend.taken.at(-1).type).toBe("run");
      await soon(() => webhook.taken).toEqual(["firing", "resolved"]);
      expect(backend.taken).toHaveLength(4);
    });

    describeWith(SERVER_PROGRAMS, "when Kafka is added", () => {
      const servers = sharedServers();

      it("hands over its open runs, and the spans and notices that wait", async () => {
        const pipeline = servers.pipeline();
        const [backend, webhook, { serve, results, history }] = [
          await startBackend(),
          await startWebhook(),
          await team(pipeline, await postgresStore(postgres)),
        ];
        [backend.away, webhook.away] = [true, true];
        const [ended, open, asleep] = [runner(), runner(), runner()];
        const old = await serve([
          "--otlp",
          backend.url,
          "--alert-webhook",
          webhook.url,
          "--stalled",
          "1s",
          "--abandon-after",
          "3s",
        ]);
        await old.send(asleep.start());
        await soon(() => results(asleep.id)).toEqual(["incomplete"]);
        await old.send([...ended.start(), ...ended.silent(5000), ...ended.end(6000)]);
        await soon(() => results(ended.id)).toEqual(["success"]);
        await old.send(open.start());

        const [heir] = await Promise.all([
          serve(["--alert-webhook", webhook.url], {}),
          pipeline.parser(),
          pipeline.exporter(),
        ]);
        await heir.send(open.silent(100));
        // Its load balancer still sends it some.
        await old.send(open.end());
        await heir.send(asleep.end());
        await soon(() => Promise.all([open, asleep].map(({ id }) => results(id)))).toEqual([["success"], ["success"]]);
        webhook.away = false;
        const exported = () =>
          pipeline
            .exported()
            .flatMap(({ attributes }) =>
              attributes["terraform.result"] === "success" ? attributes["terraform.run.id"] : [],
            );
        await soon(() => exported().sort()).toEqual([ended.id, open.id, asleep.id].sort());
        await soon(() => webhook.taken).toEqual(["firing", "resolved"]);
        await soon(() => history.waiting.activeRuns()).toEqual([]);
        expect(await servers.kafka.read(`${pipeline.prefix}.dead`)).toEqual([]);
      });
    });
  });
});
