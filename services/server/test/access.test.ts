import { Hono } from "hono";
import { expect, it } from "vitest";
import { loopbackHostOnly, readOnly, tokenRequired } from "../src/http/access.ts";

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
])("the authorization %j is answered %d, with the session key %s", async (authorization, status, key) => {
  const response = await ask(tokenRequired("token", "key"), { headers: { authorization } });
  expect([response.status, response.headers.get("tfwalk-session-key")]).toEqual([status, key]);
});

it.each([
  ["HEAD", 200],
  ["POST", 405],
  ["DELETE", 405],
])("%s is answered %d", async (method, status) => {
  expect((await ask(readOnly, { method })).status).toBe(status);
});
