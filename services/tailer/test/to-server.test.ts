import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { forReadingOnly, refusing, startStandIn } from "../../../test/support/stand-in-server.ts";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { openFleetDestination } from "../src/ship/fleet-destination.ts";

const TOKEN = "tfwalk1_of-this-test";
const origin = { context: { resource: {} }, writtenAtMs: 1 };
const tick = (first, runId = "a") => ({ runId, first, events: [{ kind: "tick", t: first, line: 1 }] });
const numbers = ({ taken }) => taken.map(({ first }) => first);

afterEach(() => void vi.unstubAllEnvs());

/** One process's life: it sends each list of batches as a file of the outbox, and ends. */
async function ship(server, sends, { state = scratchDirectory(), token = TOKEN, waitMs = 30_000 } = {}) {
  vi.stubEnv("TFWALK_TOKEN", token);
  const [infos, warnings] = [[], []];
  const messages = { info: (line) => infos.push(line), warn: (line) => warnings.push(line) };
  const fleet = await openFleetDestination({ server, state, ...messages, beforeWrite() {}, ended: Promise.resolve() });
  for (const batches of sends) await fleet?.send(batches, origin);
  await fleet?.close(waitMs);
  const outbox = path.join(state, "outbox");
  const left = existsSync(outbox) ? readdirSync(outbox, { recursive: true }) : [];
  return {
    infos,
    warnings,
    state,
    complete: fleet?.complete,
    files: left.filter((name) => /records$/.test(name)),
    left,
  };
}

describe("sending to a server", () => {
  it("asks first whether the token may send, then sends in order, and leaves nothing", async () => {
    const server = await startStandIn();
    const result = await ship(`${server.url}/prefix`, [[tick(0)], [tick(1)], [tick(2)]]);
    expect(server.requests[0]).toMatchObject({
      url: "/prefix/api/records",
      authorization: `Bearer ${TOKEN}`,
      bytes: 0,
    });
    expect(numbers(server)).toEqual([0, 1, 2]);
    expect(result).toMatchObject({ infos: [], warnings: [], left: [], complete: true });
  });

  it.each([
    ["a token that may only read", forReadingOnly, TOKEN],
    ["the token of a server that takes no runs", refusing(405), "its-own"],
  ])("sends nothing, keeps nothing and warns of nothing with %s", async (_what, fault, token) => {
    const server = await startStandIn(fault);
    const result = await ship(server.url, [[tick(0)], [tick(1)]], { token });
    expect(server.requests.map(({ bytes }) => bytes)).toEqual([0]);
    expect(result).toMatchObject({ infos: [expect.stringMatching(/may only read/)], warnings: [], complete: true });
    expect(readdirSync(result.state)).toEqual([]);
  });

  it("asks nothing with no token, and does not quote an address that is wrong", async () => {
    const server = await startStandIn();
    expect(await ship(server.url, [[tick(0)]], { token: "" })).toMatchObject({
      infos: [expect.stringMatching(/not set/)],
      warnings: [],
    });
    const { warnings } = await ship(server.url.replace("//", "//me:hunter2@"), [[tick(0)]]);
    expect(warnings).toEqual([expect.stringMatching(/^nothing is sent to TFWALK_SERVER: expected a URL/)]);
    expect(server.requests).toEqual([]);
  });

  it.each([
    ["fails", refusing(503, "Try again."), /answered 503: Try again\. /],
    ["hangs", () => true, /did not answer in time/],
    ["hangs up", (response) => response.destroy(), /ECONNRESET/],
    ["is a login page", (response) => response.end("<html>"), /answered 200, and not as tfwalk serve does/],
    ["is a proxy that forbids", (response) => response.writeHead(403).end("Forbidden"), /answered 403/],
    ["is a proxy that wants a login", (response) => response.writeHead(401).end(), /answered 401/],
    ["wants a long wait", refusing(429, "Too fast.", { "retry-after": "60" }), /answered 429: Too fast/],
  ])("warns once of a server that %s, and the next process ships what was left", async (_what, fault, why) => {
    const server = await startStandIn(fault);
    const first = await ship(server.url, [[tick(0)], [tick(1)]], { waitMs: 700 });
    expect(first).toMatchObject({ warnings: [expect.stringMatching(why)], complete: false });
    expect(first.warnings[0]).toContain(`tfwalk tail --once --state ${first.state} --server ${server.url}`);
    server.fault = undefined;
    expect(await ship(`${server.url}/`, [[tick(2)]], first)).toMatchObject({ warnings: [], left: [] });
    expect(numbers(server)).toEqual([0, 1, 2]);
  });

  it("keeps records for their own server and token, which is in no file or name", async () => {
    const [server, other] = [await startStandIn(refusing(503)), await startStandIn()];
    const { state, files } = await ship(server.url, [[tick(0)]], { waitMs: 0 });
    expect(files[0] + readFileSync(path.join(state, "outbox", files[0]), "utf8")).not.toContain(TOKEN);
    server.fault = undefined;
    await ship(other.url, [[tick(1)]], { state });
    expect((await ship(server.url, [[tick(2)]], { state, token: "tfwalk1_another" })).files).toEqual(files);
    expect([numbers(other), numbers(server)]).toEqual([[1], [2]]);
  });

  it("follows no redirect", async () => {
    const other = await startStandIn();
    const server = await startStandIn((response) => response.writeHead(307, { location: other.url }).end());
    expect((await ship(server.url, [[tick(0)]], { waitMs: 700 })).warnings).toEqual([
      expect.stringMatching(/redirect/),
    ]);
    expect(other.requests).toEqual([]);
  });

  it("drops and counts what is refused for good, and goes on", async () => {
    const server = await startStandIn((response, { records }) => {
      const refused = records.filter(({ runId }) => runId === "b");
      const receipt = refused.map(({ runId }) => ({ runId, records: 1, reason: `Not\x1b[2J for ${TOKEN}.` }));
      return response.end(JSON.stringify({ version: 1, refused: receipt }));
    });
    const result = await ship(server.url, [[tick(0, "b"), tick(0)], [tick(1, "b")], [tick(1)]]);
    expect(result.warnings).toEqual([`${server.url} refused run b: Not [2J for ***. Dropped 2 records.`]);
    expect(result).toMatchObject({ left: [], complete: false });
    expect(server.requests.flatMap(({ records }) => records)).toHaveLength(4);
  });

  it("drops what waited for a token that has been revoked since", async () => {
    const server = await startStandIn(refusing(503));
    const first = await ship(server.url, [[tick(0)]], { waitMs: 0 });
    server.fault = refusing(401, "The token is wrong.");
    expect(await ship(server.url, [[tick(1)]], first)).toMatchObject({
      warnings: [`${server.url} refused the token in TFWALK_TOKEN: The token is wrong. Dropped 2 records.`],
      left: [],
    });
  });

  it("drops what no server took in a week, but not what waits for Kafka or is younger", async () => {
    const [server, state] = [await startStandIn(), scratchDirectory()];
    const fileOf = (days) => `${String(Date.now() - days * 86_400_000).padStart(16, "0")}-00000000.records`;
    const [old, young, kafka] = [`server@1/${fileOf(8)}`, `server@2/${fileOf(6)}`, `tfwalk.logs/${fileOf(8)}`];
    for (const file of [old, young, kafka].map((name) => path.join(state, "outbox", name))) {
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, "tfwalk outbox 1\na {}\na {}\n");
    }
    const { warnings, left } = await ship(server.url, [[tick(0)]], { state });
    expect(warnings).toEqual(["Dropped 2 records that no server took in 7 days."]);
    expect(left.sort()).toEqual(["server@2", young, "tfwalk.logs", kafka]);
  });

  it("sends less after a 413, each record once, and drops only one that is too large alone", async () => {
    const server = await startStandIn((response, { bytes }) => bytes > 1000 && response.writeHead(413).end());
    const batches = Array.from({ length: 40 }, (_, number) => tick(number));
    batches[20].events[0].padding = "x".repeat(1000);
    const { warnings } = await ship(server.url, [batches]);
    expect(numbers(server)).toEqual(batches.map(({ first }) => first).filter((first) => first !== 20));
    expect(warnings).toEqual([expect.stringMatching(/refused run a: .*too large.* Dropped 1 record\.$/)]);
  });

  it("waits as long as a 429 says, even at its end", async () => {
    const server = await startStandIn((response, { records }) => {
      if (records.length === 0) return false;
      server.fault = undefined;
      return refusing(429, "Too fast.", { "retry-after": "2" })(response);
    });
    expect(await ship(server.url, [[tick(0)]])).toMatchObject({ warnings: [], complete: true });
    const [refused, taken] = server.requests.filter(({ bytes }) => bytes > 0);
    expect(taken.atMs - refused.atMs).toBeGreaterThan(1990);
  });

  it("leaves half a second between requests while the run goes on", async () => {
    const server = await startStandIn();
    vi.stubEnv("TFWALK_TOKEN", TOKEN);
    const ended = new Promise(() => {});
    const fleet = await openFleetDestination({
      server: server.url,
      state: scratchDirectory(),
      beforeWrite() {},
      ended,
    });
    const startMs = Date.now();
    for (const number of [0, 1, 2]) {
      await fleet.send([tick(number)], origin);
      await vi.waitUntil(() => server.taken.length > number, { timeout: 30_000 });
    }
    expect(Date.now() - startMs).toBeGreaterThan(990);
    await fleet.close(30_000);
  });

  it("sends from memory where the state directory cannot be made", async () => {
    const [server, file] = [await startStandIn(), path.join(scratchDirectory(), "file")];
    writeFileSync(file, "");
    const { warnings } = await ship(server.url, [[tick(0)]], { state: file });
    expect([numbers(server), warnings]).toEqual([[0], [expect.stringMatching(/^Cannot keep events/)]]);
  });
});
