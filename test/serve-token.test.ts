import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { startServe } from "./support/serve.ts";
import { scratchDirectory, tfwalk } from "./support/workspace.ts";

async function serving(state, args = [], env = {}) {
  const server = await startServe(["--state", state, ...args], { home: scratchDirectory(), env });
  onTestFinished(() => server.kill().then(() => {}));
  return server;
}

const ask = (command, url, state, env = {}) =>
  tfwalk([command, "--json", "--server", url], { env: { TFWALK_STATE: state, ...env } });
const exitOf = async (...args: Parameters<typeof ask>) => (await ask(...args)).exitCode;

/** Something else on a port. It passes each request on to `target`, and keeps the credentials that it was sent. */
async function otherListener(port, target) {
  const credentials = [];
  const server = createServer(async ({ url, headers }, response) => {
    credentials.push(headers.authorization);
    const answer = await fetch(target + url);
    response.writeHead(answer.status).end(await answer.text());
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, credentials };
}

describe("the token that serve makes", () => {
  it("is needed, is its owner's alone, and is used by the commands of that state directory", async () => {
    const state = path.join(scratchDirectory(), "new");
    const server = await serving(state);
    const file = path.join(state, "token");
    expect(server.link).toBe(`${server.url}/#token=${readFileSync(file, "utf8").trim()}`);
    expect([file, state].map((one) => statSync(one).mode & 0o777)).toEqual([0o600, 0o700]);
    expect((await fetch(`${server.url}/api/runs`)).status).toBe(401);
    expect((await server.get("/api/runs")).status).toBe(200);

    expect(await exitOf("runs", server.url, state)).toBe(0);
    expect(await exitOf("trends", server.url.replace("127.0.0.1", "localhost"), state)).toBe(0);
    for (const command of ["top", "runs"])
      expect((await tfwalk([command, "--server", `${server.url}/`, "--state", state])).exitCode).toBe(0);
    expect((await ask("runs", server.url, scratchDirectory())).stderr).toContain("needs a token");
    expect((await ask("runs", server.url, state, { TFWALK_TOKEN: "other" })).stderr).toContain("refused the token");
    await server.stop();
    expect(readdirSync(path.join(state, "addresses"))).toEqual([]);
    expect(server.stderr()).not.toContain(server.token);
  });

  it("is shared by two that start at once, and outlasts them", async () => {
    const state = scratchDirectory();
    const [first, second] = await Promise.all([serving(state), serving(state)]);
    expect(second.token).toBe(first.token);
    expect(await exitOf("runs", first.url, state)).toBe(0);
    await first.stop();
    expect(await exitOf("runs", second.url, state)).toBe(0);
    await second.kill();
    expect((await serving(state)).token).toBe(first.token);
  });

  it("goes to no other listener, not even one on the port of a serve that was killed", async () => {
    const state = scratchDirectory();
    const [killed, alive] = await Promise.all([serving(state), serving(state)]);
    await killed.kill();
    for (const port of [Number(new URL(killed.url).port), 0]) {
      const other = await otherListener(port, alive.url);
      expect((await ask("runs", other.url, state)).stderr).toContain("needs a token");
      expect(new Set(other.credentials)).toEqual(new Set([undefined]));
    }
  });

  it("is replaced if it is damaged, or others could read it", async () => {
    const state = scratchDirectory();
    const file = path.join(state, "token");
    writeFileSync(file, "", { mode: 0o600 });
    const first = await serving(state);
    chmodSync(file, 0o644);
    const second = await serving(state);
    expect(`${first.token} ${second.token}`).toMatch(/^(\w{48}) (?!\1)\w{48}$/);
    expect([readFileSync(file, "utf8").trim(), statSync(file).mode & 0o777]).toEqual([second.token, 0o600]);
  });

  it("is still needed where the state directory cannot be written", async () => {
    // Modes would not stop root.
    const state = path.join(scratchDirectory(), "file");
    writeFileSync(state, "");
    const server = await serving(state);
    expect((await fetch(`${server.url}/api/live`)).status).toBe(401);
    expect(await exitOf("top", server.url, state, { TFWALK_TOKEN: server.token })).toBe(0);
    expect(server.stderr()).toContain("need the link's token in TFWALK_TOKEN");
  });

  it("is not made behind a proxy, or when one is given", async () => {
    const state = scratchDirectory();
    const servers = await Promise.all([
      serving(state, ["--behind-proxy"]),
      serving(state, [], { TFWALK_TOKEN: "given" }),
    ]);
    expect([...servers.map(({ link }) => link), existsSync(path.join(state, "token"))]).toEqual([
      undefined,
      undefined,
      false,
    ]);
  });
});
