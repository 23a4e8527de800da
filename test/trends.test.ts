// Real plans against an API whose delay is turned up halfway.
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "d3-array";
import { expect, it, onTestFinished } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { startServe } from "./support/serve.ts";
import { soon } from "./support/shared-servers.ts";
import { initialisedConfiguration, requiredProviders, tfwalk } from "./support/workspace.ts";

const [QUICK_RUNS, SLOW_RUNS] = [8, 5];
const [QUICK_MS, SLOW_MS] = [1500, 5000];

describeWith(["terraform", "providers"], "a project that gets slower", () => {
  it("is told of by the summary, the baseline, trends and one notice", { timeout: 400_000 }, async () => {
    let delayMs = QUICK_MS;
    const api = await startReceiver((response) => setTimeout(() => response.end("ok"), delayMs));
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("http")}data "http" "zone" { url = "${api.url}" }`,
    });
    const run = (...args) => tfwalk(args, { cwd });
    const plan = async () => (await run("run", "--project", "shop/dns", "--", program("terraform"), "plan")).stderr;
    const gate = () => run("diff", "--baseline", "--threshold", "50%");

    const summaries = [await plan()];
    expect((await gate()).exitCode).toBe(0);
    for (const _ of range(1, QUICK_RUNS)) summaries.push(await plan());
    expect(summaries[0]).not.toContain("usual");
    expect(summaries.at(-1)).toMatch(/usual .*against a median of/);
    expect((await gate()).exitCode).toBe(0);

    delayMs = SLOW_MS;
    expect(await plan()).toMatch(/usual +no, slower/);
    const refused = await gate();
    expect([refused.exitCode, refused.stdout]).toEqual([1, expect.stringContaining("http")]);
    const [firstSlow] = JSON.parse((await run("runs", "--json")).stdout).runs;
    for (const _ of range(1, SLOW_RUNS)) await plan();

    const trends = JSON.parse((await run("trends", "--json")).stdout);
    expect(trends.series).toMatchObject([{ project: "shop/dns", command: "plan", runs: QUICK_RUNS + SLOW_RUNS }]);
    expect(trends.series[0].changes).toMatchObject([{ direction: "slower", firstRun: { id: firstSlow.id } }]);
    const cause = trends.series[0].changes[0].causes.find(({ name }) => name === "data.http.zone");
    expect(cause.effectMs / (SLOW_MS - QUICK_MS)).toBeCloseTo(1, 0);
    expect((await run("trends")).stdout).toMatch(/^shop\/dns plan: .*, up from .* since .*[▁-█]{13}\n {10}\^/s);

    const webhook = await startReceiver((response, { index }) => response.writeHead(index === 0 ? 503 : 200).end());
    const [shop, dead, other] = [await startReceiver(), await startReceiver(() => {}), await startReceiver()];
    const teams = JSON.stringify({
      dead: { projects: ["shop/dns"], url: dead.url },
      shop: { projects: ["shop/*"], url: shop.url },
      other: { projects: ["shopping/*"], url: other.url },
    });
    const flags = ["--alert-webhook", webhook.url, "--team-webhooks", teams, "--page-url", "https://tfwalk.example"];
    const servers = await Promise.all([0, 1].map(() => startServe(flags, { home: cwd })));
    onTestFinished(() => Promise.all(servers.map((server) => server.kill())).then(() => {}));
    expect(await servers[0].json("/api/trends")).toEqual(trends);
    expect(
      (await run("diff", "--baseline", firstSlow.id, "--server", servers[1].url, "--threshold", "50%")).stdout,
    ).toBe(refused.stdout);
    await soon(() => webhook.requests).toHaveLength(2);
    await plan();
    // Two more looks by each server.
    await sleep(11_000);
    const [, notice, ...more] = webhook.bodies();
    expect([more, shop.bodies(), other.bodies()]).toEqual([[], [notice], []]);
    expect(dead.requests).not.toEqual([]);
    expect(notice).toMatchObject({
      alert: "slowdown",
      project: "shop/dns",
      change: { firstRun: { id: firstSlow.id } },
    });
    expect(notice.pageUrl).toContain("https://tfwalk.example/#/series?project=shop%2Fdns");
  });
});
