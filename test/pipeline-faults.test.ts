// TFWALK_TEST_FAULTS=300 TFWALK_TEST_SEED=7 npx vitest run test/pipeline-faults.test.ts makes a long run of it.
// TFWALK_TEST_LOGS names another directory of logs to feed.
import { appendFileSync, mkdirSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openHistory } from "@tfwalk/store/history";
import { encodeLines } from "@tfwalk/trace/otlp";
import { shuffler } from "d3-array";
import { randomLcg } from "d3-random";
import { expect, it, onTestFinished } from "vitest";
import { startJaeger } from "./support/jaeger.ts";
import { logsIn, OWN_LOGS } from "./support/log-files.ts";
import { createPipeline, idOf } from "./support/pipeline.ts";
import { startPostgres } from "./support/postgres.ts";
import { describeWith, findProgram } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { tokenIn } from "./support/records.ts";
import { KEEP_ALL, serveFleet } from "./support/serve.ts";
import { until } from "./support/server-process.ts";
import { SERVER_PROGRAMS, sharedServers, soon } from "./support/shared-servers.ts";
import { runsOf, spansOf } from "./support/spans.ts";

const SEED = Number(process.env.TFWALK_TEST_SEED ?? 1);
const FAULTS = Number(process.env.TFWALK_TEST_FAULTS) || undefined;
/** A freeze lasts 2 s longer, which is also past the lease of a serve that is alone. */
const SESSION_MS = 4000;
const WRITERS = 4;
/** Well under the tailer's heartbeat, which would take it for a silence that the log's own stamps do not have. */
const WRITE_PAUSE_MS = 200;

/** Appends one log after another to a file, in pieces cut at any byte, until told to finish the one in hand. */
async function writeLogs(file, logs, random, finish, betweenLogsMs) {
  while (!finish.aborted) {
    const { bytes } = logs[Math.floor(random() * logs.length)];
    for (let at = 0; at < bytes.length; ) {
      const length = 1 + Math.floor(random() ** 3 * 30_000);
      appendFileSync(file, bytes.subarray(at, at + length));
      at += length;
      if (!finish.aborted) await sleep(random() * WRITE_PAUSE_MS);
    }
    if (!finish.aborted) await sleep(random() * betweenLogsMs);
  }
}

/** Stands in front of Jaeger, if there is one, to be taken away, and to see every copy of a span: Jaeger hides equal ones. */
async function backendBefore(jaeger, random) {
  const backend = { away: false, copies: new Map(), repeats: 0, accepted: new Set() };
  const receiver = await startReceiver(async (response, request) => {
    const { bytes } = request;
    receiver.requests.length = 0;
    const spans = spansOf(String(bytes));
    for (const span of spans) {
      const copies = backend.copies.get(idOf(span)) ?? new Set();
      if (backend.accepted.has(idOf(span))) backend.repeats++;
      backend.copies.set(idOf(span), copies.add(JSON.stringify(span)));
    }
    if (backend.away) return random() < 0.5 ? response.destroy() : response.writeHead(503).end();
    const headers = { "content-type": "application/json" };
    const { status } = jaeger
      ? await fetch(`${jaeger.httpUrl}/v1/traces`, { method: "POST", headers, body: bytes })
      : { status: 200 };
    if (status === 200) for (const span of spans) backend.accepted.add(idOf(span));
    response.writeHead(status, headers).end("{}");
  });
  return Object.assign(backend, { url: receiver.url });
}

/** Stands in front of the serves as a load balancer does. While it is `fickle` it loses answers, so that requests are repeated. */
async function balancerOf(serves, random) {
  const balancer = { fickle: false };
  const receiver = await startReceiver(async (response, { url, headers, bytes }) => {
    receiver.requests.length = 0;
    try {
      const serve = serves()[Math.floor(random() * serves().length)];
      const passed = ["authorization", "content-type", "content-encoding"].flatMap((name) =>
        headers[name] ? [[name, headers[name]]] : [],
      );
      const answer = await fetch(serve.url + url, { method: "POST", headers: passed, body: bytes });
      const body = await answer.text();
      if (!balancer.fickle || random() < 0.5)
        return response.writeHead(answer.status, [...answer.headers].flat()).end(body);
    } catch {
      // That serve has been killed.
    }
    response.destroy();
  });
  return Object.assign(balancer, { url: receiver.url });
}

/** One stream for each use, so that timing cannot change which faults or pieces a seed gives. */
const stream = (index) => randomLcg(SEED * 7919 + index);

const ENV = {
  TFWALK_SESSION_TIMEOUT: `${SESSION_MS}ms`,
  OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
  OTEL_EXPORTER_OTLP_TIMEOUT: "2000",
};

/** What every route has. The route adds to `start`, and picks and adds to the faults. */
async function trialOf(pipeline, { withPostgres }) {
  const random = stream(0);
  const jaeger = findProgram("jaeger") && (await startJaeger());
  if (jaeger) onTestFinished(jaeger.stop);
  const backend = await backendBefore(jaeger, stream(1));
  const postgres = withPostgres && (await startPostgres());
  if (postgres) onTestFinished(postgres.stop);
  const store = postgres
    ? { database: await postgres.createDatabase() }
    : { state: path.join(pipeline.directory, "served") };
  const directory = path.join(pipeline.directory, "logs");
  mkdirSync(directory);

  /** How the tailer ships. */
  const shipping = { args: [], env: {} };
  const start = {
    tailer: () => pipeline.tailer([directory, "--end-after", "1h", "--end-on-stop", ...shipping.args], shipping),
  };
  const replicas = { tailer: [], parser: [], exporter: [], serve: [] };
  const add = async (kind) => replicas[kind].push(await start[kind]());
  const take = (kind) => replicas[kind].splice(Math.floor(random() * replicas[kind].length), 1)[0];
  const kill = (kind) => async () => {
    await take(kind).kill();
    await add(kind);
  };
  const scale = (kind) => async () => {
    if (replicas[kind].length === 1) return add(kind);
    const replica = take(kind);
    // Before it serves, it may not yet handle signals.
    await until("a replica to start", () => replica.status("/healthz"));
    expect((await replica.stop()).exitCode).toBe(0);
  };
  const freeze = (kind) => async () => {
    const [zombie, heir] = [take(kind), await start[kind]()];
    await zombie.ready();
    zombie.child.kill("SIGSTOP");
    await Promise.all([heir.ready(), sleep(SESSION_MS + 2000)]);
    zombie.child.kill("SIGCONT");
    replicas[kind].push(zombie, heir);
    await sleep(2000);
    await take(kind).stop();
  };
  const underWay = [];
  /** The next faults happen during this one. */
  const forAWhile = (what, name) => async () => {
    what[name] = true;
    underWay.push(sleep(2000 + random() * 4000).then(() => Object.assign(what, { [name]: false })));
  };
  let databaseBack = Promise.resolve();
  const common = {
    "kill the tailer": kill("tailer"),
    "kill a serve": kill("serve"),
    "add or remove a serve": scale("serve"),
    "remove or add a serve": scale("serve"),
    "freeze a serve past its session": freeze("serve"),
    "take the backend away": forAWhile(backend, "away"),
    ...(postgres && {
      // The next faults happen during this one.
      "crash PostgreSQL": async () => {
        await databaseBack;
        await postgres.kill();
        databaseBack = sleep(1000 + random() * 4000).then(postgres.start);
      },
    }),
  };

  /** By default each fault happens once. */
  async function run(own) {
    const faults = { ...common, ...own };
    const count = FAULTS ?? Object.keys(faults).length;
    const finish = new AbortController();
    onTestFinished(() => finish.abort());
    const files = Array.from({ length: WRITERS }, (_, index) => path.join(directory, `${index}.log`));
    // A file can hold only one encoding, so these are all UTF-8.
    const logs = logsIn(process.env.TFWALK_TEST_LOGS ?? OWN_LOGS).filter(
      ({ bytes }) => !bytes.includes(0) && bytes.at(-1) === 10,
    );
    // A long run writes less, since all its spans are compared in memory.
    const writers = files.map((file, index) => writeLogs(file, logs, stream(2 + index), finish.signal, 40 * count));
    await Promise.all(Object.keys(start).map(add));

    const history = [];
    const flowing = async () => {
      const before = backend.accepted.size;
      await until(
        () => `spans to flow again after: ${history.join(", ")}`,
        () => backend.accepted.size > before,
      );
    };
    for (let deck = []; history.length < count; ) {
      if (deck.length === 0) deck = shuffler(random)(Object.keys(faults));
      // Most faults hit a pipeline at work, and the rest one that is still recovering.
      if (random() < 0.7) await flowing();
      await sleep(random() * 1000);
      history.push(deck.pop());
      await faults[history.at(-1)]();
      if (history.length % 10 === 0) process.stderr.write(`${history.length} of ${count} faults\n`);
    }
    finish.abort();
    await Promise.all([...writers, ...underWay, databaseBack]);
    await (await replicas.tailer[0].ready()).stop();
    expect(
      (await pipeline.run(["tail", "--once", "--state", "state", "--ship-timeout", "1m", ...shipping.args], shipping))
        .exitCode,
    ).toBe(0);

    const expected = await pipeline.traced(files);
    const missing = () => expected.filter((span) => !backend.accepted.has(idOf(span)));
    await until(
      () => `${missing().length} of ${expected.length} spans, such as ${missing()[0]?.name}`,
      () => missing().length === 0,
    );
    expect(backend.copies.size).toBe(expected.length);
    for (const span of expected) {
      const copies = [...backend.copies.get(idOf(span))].map((copy) => JSON.parse(copy));
      expect(copies).toHaveLength(1);
      expect(essenceOf(copies[0])).toEqual(essenceOf(span));
    }
    if (jaeger) {
      let inJaeger = 0;
      for (const traceId of new Set(expected.map((span) => span.traceId))) {
        inJaeger += (await jaeger.trace(traceId)).spans.length;
      }
      expect(inJaeger).toBe(expected.length);
    }
    await expectStored(store, await pipeline.traced([...files, "--detail", "full"]));
    for (const replica of [...replicas.parser, ...replicas.exporter, ...replicas.serve])
      expect(replica.running()).toBe(true);
    const runs = runsOf(expected).length;
    process.stderr.write(`${count} faults, ${runs} runs, ${expected.length} spans, ${backend.repeats} repeats\n`);
  }

  const serveArgs = [...Object.entries(store).flatMap(([name, value]) => [`--${name}`, value]), ...KEEP_ALL];
  return { random, backend, store, serveArgs, shipping, start, replicas, kill, scale, freeze, forAWhile, run };
}

const TITLE = `loses no span, repeats each exactly and stores each run once, through faults from seed ${SEED}`;
const TIMEOUT_MS = 180_000 + (FAULTS ?? 17) * 30_000;

describeWith([...SERVER_PROGRAMS, "postgres"], "the pipeline under faults", () => {
  const servers = sharedServers({ ownKafka: true });

  it(TITLE, { timeout: TIMEOUT_MS }, async () => {
    const pipeline = servers.pipeline(ENV);
    const { random, backend, serveArgs, start, kill, scale, freeze, run } = await trialOf(pipeline, {
      withPostgres: true,
    });
    start.parser = () => pipeline.parser();
    start.exporter = () => pipeline.exporter(["--otlp", backend.url]);
    start.serve = () => pipeline.service(["serve", "--port", "0", ...serveArgs]);
    await run({
      "kill a parser": kill("parser"),
      "kill an exporter": kill("exporter"),
      "add or remove a parser": scale("parser"),
      "remove or add a parser": scale("parser"),
      "add or remove an exporter": scale("exporter"),
      "remove or add an exporter": scale("exporter"),
      "freeze a parser past its session": freeze("parser"),
      "wipe Redis": () => servers.redis.wipe(),
      "restart Redis, empty": async () => {
        await servers.redis.stop();
        await sleep(random() * 1500);
        await servers.redis.start();
      },
      "kill and restart Kafka": async () => {
        await servers.kafka.kill();
        await servers.kafka.start();
      },
    });
    expect(await servers.kafka.read(`${pipeline.prefix}.dead`)).toEqual([]);
  });
});

async function aloneUnderFaults(withPostgres) {
  const pipeline = createPipeline({ env: ENV });
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") process.stderr.write(pipeline.started.map((one) => one.stderr()).join(""));
    return pipeline.close();
  });
  const { backend, store, serveArgs, shipping, start, replicas, forAWhile, run } = await trialOf(pipeline, {
    withPostgres,
  });
  const balancer = await balancerOf(() => replicas.serve, stream(-1));
  Object.assign(shipping, { args: ["--server", balancer.url], env: { TFWALK_TOKEN: await tokenIn(store) } });
  start.serve = () => serveFleet(pipeline, [...serveArgs, "--otlp", backend.url, "--behind-proxy"]);
  await run({ "lose answers": forAWhile(balancer, "fickle") });
  const logged = pipeline.started.map((one) => one.stderr()).join("");
  expect(logged).not.toMatch(/Dropped records|The stages.* failed/);
}

describeWith(["postgres"], "a serve alone on PostgreSQL under faults", () => {
  it(TITLE, { timeout: TIMEOUT_MS }, () => aloneUnderFaults(true));
});

// Its code is the same but for the store, so only a long run has it.
if (FAULTS) it(`a serve alone on SQLite ${TITLE}`, { timeout: TIMEOUT_MS }, () => aloneUnderFaults(false));

/** The database must have these runs and no others, and each span of each once. */
async function expectStored(store, spans) {
  const history = await openHistory(store);
  onTestFinished(() => history.close());
  const runIds = runsOf(spans).map(({ attributes }) => attributes["terraform.run.id"]);
  const storedIds = async () => (await history.listRuns({}, { limit: runIds.length + 1 })).map(({ id }) => id);
  await soon(async () => (await storedIds()).length).toBeGreaterThanOrEqual(runIds.length);
  expect((await storedIds()).sort()).toEqual(runIds.toSorted());

  const stored = [];
  for await (const batch of history.spansOf(runIds)) stored.push(...spansOf([...encodeLines(batch)].join("")));
  expect(stored.length).toBe(spans.length);
  const byId = new Map(stored.map((span) => [idOf(span), span]));
  // Links are those of the folded run, which differ.
  const unlinked = (span) => essenceOf({ ...span, links: [] });
  for (const span of spans) expect(unlinked(byId.get(idOf(span)))).toEqual(unlinked(span));
}

/** The file writer and the OTLP exporter spell an empty list and a status differently. */
function essenceOf({ name, parentSpanId, startTimeUnixNano, endTimeUnixNano, attributes, resource, ...span }) {
  return {
    ...{ name, parentSpanId, startTimeUnixNano, endTimeUnixNano, attributes, resource },
    error: span.status?.message,
    events: (span.events ?? []).map((event) => [event.name, event.timeUnixNano]),
    links: (span.links ?? []).map(idOf),
  };
}
