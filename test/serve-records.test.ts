import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { openHistory } from "@tfwalk/store/history";
import { MAX_PACKED_BYTES, MAX_REQUEST_RECORDS, MAX_UNPACKED_BYTES } from "@tfwalk/stream/http-protocol";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { LIMITS } from "../services/server/src/intake/limits.ts";
import { logsIn, OWN_LOGS } from "./support/log-files.ts";
import { describeWith } from "./support/programs.ts";
import { grantOf, post, postBody, sentRun } from "./support/records.ts";
import { KEEP_ALL, serveFleet, startServe } from "./support/serve.ts";
import { removeDirectory, temporaryDirectory } from "./support/server-process.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";

const GZIP = { "content-encoding": "gzip" };
const TAKEN = { version: 1, refused: [] };
const receipt = async (response) => (await response).json();
const sample = (name) => readFileSync(new URL(`./fixtures/formats/http-1/${name}`, import.meta.url), "utf8");

async function createTokens(where, names) {
  const history = await openHistory(where);
  const tokens = {};
  for (const name of names) tokens[name] = await history.createToken(grantOf(name));
  await history.close();
  return tokens;
}

describe("POST /api/records", () => {
  const home = temporaryDirectory("records");
  let [server, tokens] = [];
  beforeAll(async () => {
    const state = path.join(home, "state");
    tokens = await createTokens({ state }, ["pay", "flood", "many", "stuck"]);
    server = await startServe(["--state", state, ...KEEP_ALL], { home });
  });
  afterAll(() => server.kill().then(() => removeDirectory(home)));

  it("answers the sample request with the sample receipt", async () => {
    expect(await receipt(postBody(server, tokens.pay, sample("request.jsonl")))).toEqual(
      JSON.parse(sample("receipt.json")),
    );
    await soon(async () => (await server.json("/api/runs?project=pay/sample")).runs).toMatchObject([
      { command: "apply" },
    ]);
  });

  it("tells by an empty request whether a token may send, and takes a POST nowhere else", async () => {
    expect(await receipt(postBody(server, tokens.pay, ""))).toEqual({
      ...TAKEN,
      sendsSpans: false,
      sendsNotices: false,
    });
    expect((await postBody(server, server.token, "")).status).toBe(403);
    expect((await postBody(server, "tfwalk1_unknown", "")).status).toBe(401);
    const headers = { authorization: `Bearer ${tokens.pay}` };
    expect((await fetch(`${server.url}/api/runs`, { method: "POST", headers })).status).toBe(405);
    expect((await fetch(`${server.url}/api/records`, { method: "PUT", headers })).status).toBe(405);
  });

  const bomb = gzipSync(Buffer.alloc(MAX_UNPACKED_BYTES + 1));
  it.each([
    ["large", () => Buffer.alloc(MAX_PACKED_BYTES + 1), {}, 413],
    ["large, and of no stated length", () => new Blob([Buffer.alloc(MAX_PACKED_BYTES + 1)]).stream(), {}, 413],
    ["a bomb", () => bomb, GZIP, 413],
    ["a bomb that states a small size", () => Buffer.concat([bomb, gzipSync("{}")]), GZIP, 413],
    ["of too many lines", () => "\n".repeat(MAX_REQUEST_RECORDS + 1), {}, 413],
    ["no gzip", () => Buffer.alloc(100), GZIP, 400],
    ["packed otherwise", () => "{}", { "content-encoding": "br" }, 415],
  ])("refuses a body that is %s", async (_, body, headers, status) => {
    const response = await postBody(server, tokens.pay, body(), headers);
    expect([response.status, await response.json()]).toEqual([status, { version: 1, error: expect.any(String) }]);
  });

  it("makes a flood wait, and nobody else", async () => {
    const body = gzipSync(Buffer.alloc(MAX_UNPACKED_BYTES, "x"));
    const answers = [];
    while (answers.length < 20 && answers.at(-1)?.status !== 429)
      answers.push(await postBody(server, tokens.flood, body, GZIP));
    expect(answers.length).toBeGreaterThan(LIMITS.rate.bytes / MAX_UNPACKED_BYTES);
    expect((await answers.at(-1).json()).error).toContain("64 MiB of records in 10 s");
    expect(answers.at(-1).headers.get("retry-after")).toMatch(/^([1-9]|10)$/);
    expect(await receipt(post(server, tokens.pay, sentRun("beside", "pay/api").lines))).toEqual(TAKEN);
  });

  it("tells a token with too many open runs when to try again", async () => {
    const starts = Array.from({ length: LIMITS.openRuns + 1 }, (_, at) => sentRun(`open ${at}`, "many/api").start[0]);
    expect(await receipt(post(server, tokens.many, starts.slice(1)))).toEqual(TAKEN);
    const { status, headers } = await post(server, tokens.many, starts.slice(0, 1));
    expect([status, headers.get("retry-after")]).toEqual([429, "5"]);
  });

  it("bounds what a token has under way, and frees it when its callers leave", async () => {
    const headers = { authorization: `Bearer ${tokens.stuck}` };
    const stuck = Array.from({ length: LIMITS.heldBytes / MAX_PACKED_BYTES + 1 }, () =>
      request(`${server.url}/api/records`, { method: "POST", headers }).on("error", () => {}),
    );
    for (const one of stuck) one.write(Buffer.alloc(MAX_PACKED_BYTES));
    const [refused] = await Promise.any(stuck.map((one) => once(one, "response")));
    expect(refused.statusCode).toBe(429);
    for (const one of stuck) one.destroy();
    const large = gzipSync(Buffer.alloc(2 * MAX_PACKED_BYTES, "x"));
    await soon(async () => (await postBody(server, tokens.stuck, large, GZIP)).status).toBe(200);
    expect(server.log().filter(({ level }) => level === "error")).toEqual([]);
  });

  it("waits for a slow uplink", async () => {
    async function* slowly() {
      for (const line of sentRun("slow", "pay/api").lines) {
        yield Buffer.from(`${line}\n`);
        await sleep(2400);
      }
    }
    expect(await receipt(postBody(server, tokens.pay, slowly()))).toEqual(TAKEN);
  });
});

describeWith([...SERVER_PROGRAMS, "postgres"], "two replicas in front of Kafka", () => {
  const servers = sharedServers({ ownKafka: true });
  const postgres = sharedPostgres();

  it("store each run once, whichever takes each request, and acknowledge nothing while Kafka is down", async () => {
    const database = await postgres.createDatabase();
    const { pay, net } = await createTokens({ database }, ["pay", "net"]);
    const pipeline = servers.pipeline({ TFWALK_DATABASE: database });
    const [a, b] = await Promise.all([
      serveFleet(pipeline, KEEP_ALL),
      serveFleet(pipeline, KEEP_ALL),
      pipeline.parser(),
    ]);
    const idsIn = async (project) => (await b.json(`/api/runs?project=${project}`)).runs.map(({ id }) => id);

    const run = sentRun("a", "pay/api");
    for (const [at, line] of run.lines.slice(0, -1).entries()) {
      expect(await receipt(post(at % 2 ? a : b, pay, [line]))).toEqual(TAKEN);
      // An earlier request, which its sender had given up, lands after its retry.
      expect(await receipt(post(at % 2 ? b : a, pay, [run.lines[at >> 1]]))).toEqual(TAKEN);
    }
    expect((await receipt(post(a, net, sentRun("a", "net/dns").lines))).refused).toEqual([
      { runId: run.id, records: run.lines.length, reason: expect.stringContaining("another sender") },
    ]);

    await servers.kafka.kill();
    const down = await post(a, pay, run.lines.slice(-1));
    expect([down.status, down.headers.get("retry-after")]).toEqual([503, "1"]);
    await servers.kafka.start();
    await soon(async () => (await post(a, pay, run.lines.slice(-1))).status).toBe(200);
    await soon(() => idsIn("pay/api")).toEqual([run.id]);
    expect((await b.json(`/api/runs/${run.id}`)).runs[0].notes.join()).not.toMatch(/lacks/);

    const { bytes } = logsIn(OWN_LOGS).find(({ name }) => name.startsWith("failure.terraform-1"));
    writeFileSync(path.join(pipeline.directory, "tf.log"), bytes);
    const env = { TFWALK_BROKERS: undefined, TFWALK_DATABASE: undefined, TFWALK_TOKEN: net };
    const traced = await pipeline.run(["trace", "tf.log", "--project", "net/dns", "--server", a.url], { env });
    expect(traced.exitCode, traced.stderr).toBe(0);
    const own = await pipeline.run(["runs", "--json"], { env: { ...env, TFWALK_TOKEN: undefined } });
    await soon(() => idsIn("net/dns")).toEqual(JSON.parse(own.stdout).runs.map(({ id }) => id));

    const logs = await servers.kafka.read(`${pipeline.prefix}.logs`);
    expect(logs.filter(({ key, value }) => JSON.parse(value).runId !== key)).toEqual([]);
    expect(await servers.kafka.read(`${pipeline.prefix}.dead`)).toEqual([]);
  }, 240_000);
});
