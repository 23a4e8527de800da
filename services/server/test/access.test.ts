import { Hono } from "hono";
import { expect, it } from "vitest";
import { authenticated, loopbackHostOnly, readOnly } from "../src/http/access.ts";

const GRANTS = { tfwalk1_reads: { read: true, send: false }, tfwalk1_sends: { read: false, send: true } };
const teams = { grantOf: async (token) => GRANTS[token] };

const ask = (guard, init) =>
  new Hono()
    .use(guard)
    .all("/", (c) => c.text("ok"))
    .request("/", init);

it.each([
  ["localhost:4680", 200],
  ["127.0.0.2", 200],
  ["[::1]:4680", 200],
  ["localhost.example.test", 403],
  ["127.0.0.1.example.test", 403],
  ["", 403],
])("a request with the Host %j is answered %d", async (host, status) => {
  expect((await ask(loopbackHostOnly, { headers: { host } })).status).toBe(status);
});

it.each([
  ["Bearer token", 200, "key"],
  ["bearer key", 200, null],
  ["Bearer toke", 401, null],
  ["token", 401, null],
  ["Bearer tfwalk1_reads", 200, null],
  ["Bearer tfwalk1_sends", 403, null],
  ["Bearer tfwalk1_revoked", 401, null],
])("the authorization %j is answered %d, with the session key %s", async (authorization, status, key) => {
  const response = await ask(authenticated({ token: "token", sessionKey: "key", teams }), {
    headers: { authorization },
  });
  expect([response.status, response.headers.get("tfwalk-session-key")]).toEqual([status, key]);
});

it.each([
  ["GET", "", 200],
  ["GET", "Bearer of-the-proxy", 200],
  ["GET", "Bearer tfwalk1_revoked", 401],
  ["GET", "Bearer tfwalk2_later", 401],
  ["GET", "Bearer tfwalk1_sends", 403],
  ["POST", "", 401],
  ["POST", "Bearer of-the-proxy", 401],
  ["POST", "Bearer tfwalk1_reads", 403],
  ["POST", "Bearer tfwalk1_sends", 200],
])("behind a proxy, %s with the authorization %j is answered %d", async (method, authorization, status) => {
  expect((await ask(authenticated({ teams }), { method, headers: { authorization } })).status).toBe(status);
});

it("gives no answer to a token that was revoked while it waited", async () => {
  const grants = [GRANTS.tfwalk1_reads];
  const guard = authenticated({ teams: { grantOf: async () => grants.pop() } });
  const response = await ask(guard, { headers: { authorization: "Bearer tfwalk1_reads" } });
  expect([response.status, await response.text()]).toEqual([401, expect.stringContaining("revoked")]);
});

it("lets the server's own token send nothing", async () => {
  const guard = authenticated({ token: "token", teams });
  expect((await ask(guard, { method: "POST", headers: { authorization: "Bearer token" } })).status).toBe(403);
});

it.each([
  ["HEAD", 200],
  ["POST", 405],
  ["DELETE", 405],
])("%s is answered %d", async (method, status) => {
  expect((await ask(readOnly, { method })).status).toBe(status);
});
