import { hashOfToken } from "@tfwalk/store/history";
import { expect, it, vi } from "vitest";
import { TeamTokens } from "../src/http/team-tokens.ts";

const stored = (token) => ({ hash: hashOfToken(token), grant: { name: token } });

it("asks the store once for any number of guesses, and knows a token that was just made", async () => {
  const list = vi.fn(async () => [stored("first")]);
  const tokens = new TeamTokens(list);
  await tokens.grantOf("first");
  list.mockResolvedValue([stored("first"), stored("new")]);
  const guesses = Array.from({ length: 5000 }, (_, at) => `guess ${at}`);
  const grants = await Promise.all([...guesses, "new"].map((token) => tokens.grantOf(token)));
  expect([grants.filter(Boolean), list.mock.calls.length]).toEqual([[{ name: "new" }], 2]);
});

it("trusts no token for long while the store is away, since it may have been revoked", async () => {
  const list = vi.fn(async () => [stored("first")]);
  const tokens = new TeamTokens(list);
  await tokens.grantOf("first");
  list.mockRejectedValue("away");
  await expect.poll(() => tokens.grantOf("first").catch(String), { timeout: 30_000 }).toBe("away");
  list.mockResolvedValue([stored("first")]);
  expect(await tokens.grantOf("first")).toEqual({ name: "first" });
});
