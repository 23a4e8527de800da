// What the views of serve's page say when the server, a tracer or the reader's place is not the usual one.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { DAY_MS } from "@tfwalk/model";
import { openHistory } from "@tfwalk/store/history";
import { range } from "d3-array";
import { expect, it, onTestFinished } from "vitest";
import { layOutHistory } from "../examples/history/lay-out.mjs";
import { idOf, madeRun } from "../packages/store/test/history/runs.ts";
import { eventually, PHONE, seriousFaults, useBrowser } from "./support/browser.ts";
import { startProcess } from "./support/pipeline.ts";
import { describeWith } from "./support/programs.ts";
import { sight } from "./support/seen.ts";
import { KEEP_ALL, startServe } from "./support/serve.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { scratchDirectory } from "./support/workspace.ts";

const env = { TFWALK_TOKEN: "a-token-of-some-length-1234" };
const seen = (locator) => eventually(() => sight(locator)).toBe("seen");
const shown = (page, selector) => page.locator(selector).allInnerTexts();
const link = (page, name) => page.getByRole("link", { name, exact: true }).first();

async function store(state, batches) {
  const history = await openHistory({ state });
  await history.addSpans(batches);
  await history.close();
}

describeWith(["chromium"], "the views of serve", () => {
  const browser = useBrowser();
  async function serving(batches) {
    const home = scratchDirectory();
    await store(home, batches);
    async function start(...args) {
      const started = await startServe(["--state", home, ...KEEP_ALL, ...args], { home, env });
      onTestFinished(() => started.kill());
      return started;
    }
    const serve = await start();
    async function open(address, options) {
      const page = await browser.open(`${serve.url}/#token=${serve.token}`, { expected: /ERR_|of 401/, ...options });
      await page.getByText("Nothing is running").waitFor();
      await page.goto(`${serve.url}/#${address}`);
      return page;
    }
    return { home, serve, open, restart: () => start("--port", new URL(serve.url).port) };
  }

  it("says once in each view that the server hangs or is gone, and catches up when it is back", async () => {
    const resource = { "terraform.job.id": "job" };
    const { home, serve, open, restart } = await serving([1, 2].map((name) => madeRun(name, { resource })));
    const views = [
      ["/projects", "1 project, 2 runs", "1 project, 3 runs"],
      ["/series?project=estate&command=plan", "2 successful runs", "3 successful runs"],
      [`/runs/${idOf(1)}?job=1`, "2. terraform plan", "3. terraform plan"],
      [`/diff?before=${idOf(1)}&after=${idOf(2)}`, "Before", "Before"],
      ["/runs", "2 runs", "3 runs"],
      ["/overview", "2 runs took", "3 runs took"],
    ];
    const pages = [];
    for (const [address, before] of views) {
      pages.push(await open(address));
      await seen(pages.at(-1).getByText(before));
    }
    async function eachSays(words) {
      for (const page of pages) {
        await eventually(() => shown(page, ".banner")).toEqual([expect.stringMatching(words)]);
        await seen(page.locator(".banner"));
      }
    }
    serve.child.kill("SIGSTOP");
    await eachSays(/^Waiting for the server. What follows is as it was at \d/);
    serve.child.kill("SIGCONT");
    for (const page of pages) await eventually(() => shown(page, ".banner")).toEqual([]);
    await serve.kill();
    await eachSays(/^The connection is lost.*as it was at \d/);
    await store(home, [madeRun(3, { resource })]);
    await restart();
    for (const [at, page] of pages.entries()) {
      await eventually(() => shown(page, ".banner")).toEqual([]);
      await seen(page.getByText(views[at][2]));
    }
  });

  it("forgets the token in every tab", async () => {
    const page = await (await serving([madeRun(1)])).open("/projects");
    const [other] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open("#/runs"))]);
    await seen(link(other, "estate plan"));
    await page.getByRole("button", { name: "Forget token" }).click();
    for (const tab of [page, other]) {
      await seen(tab.getByText("This server needs a token"));
      expect(await tab.locator("body").textContent()).not.toContain("estate");
    }
  });

  it("does not say what is at work in a run whose tfwalk was killed", async () => {
    const { home, open } = await serving([]);
    const [page, logs, log] = [await open("/"), path.join(home, "logs"), tinyLog(Date.now())];
    mkdirSync(logs);
    writeFileSync(path.join(logs, "a.log"), log.whole("a") + log.begin("b"));
    const tail = startProcess(["tail", logs, "--state", home], { home });
    onTestFinished(() => tail.kill());
    await seen(page.getByText("1 done, 1 at work"));
    await page.getByText("1 done, 1 at work").selectText();
    await tail.kill();
    // The cards hold still until their text has been copied.
    await seen(page.getByText("1 lost"));
    expect(await page.evaluate(() => String(getSelection()))).toContain("1 done, 1 at work");
    await page.getByLabel("Filter the live runs").fill("lost");
    await seen(page.getByText("lost in apply"));
    await seen(page.getByText("in progress when it was last heard from"));
    expect(await page.locator(".live-run").innerText()).not.toContain("at work");
  });

  it("says of a run that has ended only that, and what it did", async () => {
    const page = await (await serving([])).open("/");
    // Such a run is live only until history has it, which is too short a time to wait for.
    const resources = { done: 2, working: 1, queued: 0 };
    const run = { id: idOf(1), status: "ended", phase: "ended", elapsedMs: 1000, resources, alerts: [], open: [] };
    const json = { counts: { running: 0, alerting: 0, lost: 0 }, matches: 1, runs: [run] };
    await page.route("**/api/page/now", (route) => route.fulfill({ json }));
    await seen(page.getByText("2 done", { exact: true }));
    expect(await shown(page, ".live-run .chip")).toEqual(["ended"]);
    expect(await page.locator(".live-run").innerText()).not.toContain("at work");
  });

  it("takes filters as they are printed, and keeps them along each link", async () => {
    const made = (name, project, team, more) => madeRun(name, { project, resource: { team, env: "a,b=c", ...more } });
    const change = { "vcs.change.id": "42", "vcs.ref.head.name": "fix", "vcs.ref.head.revision": "abcdef0123" };
    const { open } = await serving([made(1, "shop", "web", change), made(2, "", "web"), made(3, "lake", "data")]);
    const page = await open("/projects?since=7d");
    const lists = (...names) =>
      eventually(async () => (await shown(page, ".runs .title")).sort()).toEqual(names.map((name) => `${name} plan`));
    const values = () => page.locator(".filters [name]").evaluateAll((all) => all.flatMap(({ value }) => value || []));
    await page.locator("tr", { hasText: "(no project)" }).locator(".series").click();
    await lists("(no project)");
    expect(await page.getByRole("combobox", { name: "Time" }).inputValue()).toBe("7d");
    await link(page, "All its runs").click();
    await eventually(values).toEqual(["(no project)", "plan", "7d"]);
    await link(page, "Projects").click();
    await link(page, "(no project)").click();
    await lists("(no project)");
    await link(page, "(no project) plan").click();
    await link(page, "(no project)").click();
    await lists("(no project)");
    for (const [label, value, ...names] of [
      ["Pull request", "#42", "shop"],
      ["Attribute", "team = web", "(no project)", "shop"],
      ["Commit", "ABCDEF0", "shop"],
      ["Branch", "fix", "shop"],
    ]) {
      await link(page, "Runs").click();
      await lists("(no project)", "lake", "shop");
      await page.getByRole("searchbox", { name: label }).fill(value);
      await page.keyboard.press("Enter");
      await lists(...names);
    }
    await page.goto(page.url().replace(/\?.*/, "?result=success&since=7d"));
    for (const name of ["env=a,b=c", "team=web", "#42", "abcdef0", "fix"]) {
      await page.locator("tr", { hasText: "shop" }).getByRole("link", { name }).click();
      await page.locator(".runs").waitFor();
    }
    await eventually(values).toEqual(["success", "env=a\\,b=c, team=web", "42", "abcdef0123", "fix", "7d"]);
    await lists("shop");
  });

  it("dates a slowdown, its first run and a range of days alike in Sydney", async () => {
    // At 20:00 UTC it is the next day there.
    const atMs = (run) => (Math.floor(Date.now() / DAY_MS) - 22 + run) * DAY_MS + 20 * 3_600_000;
    const runs = range(20).map((run) => madeRun(run, { atMs: atMs(run), ms: (run < 10 ? 10_000 : 30_000) + run }));
    const page = await (await serving(runs)).open("/projects", { timezoneId: "Australia/Sydney" });
    const date = new Date(atMs(10) + DAY_MS).toISOString().slice(0, 10);
    const since = new RegExp(`since ${Number(date.slice(8))} `);
    await seen(page.getByText(since));
    await link(page, "estate plan").click();
    await seen(page.locator(".changes").getByText(since));
    await link(page, "All its runs").click();
    for (const label of ["From", "To"]) await page.getByLabel(label, { exact: true }).fill(date);
    await eventually(() => shown(page, ".runs td.took")).toEqual([expect.stringMatching(/^30/)]);
    expect(await shown(page, ".runs .when")).toEqual([expect.stringMatching(`^${Number(date.slice(8))} `)]);
  });

  it("leaves Compare's causes room for their words on a phone", async () => {
    const { home, serve, open } = await serving([]);
    layOutHistory(home);
    await startProcess(["runs", "--state", home], { home }).child;
    const { runs } = await serve.json("/api/runs?project=shop/live/dns&limit=100");
    const page = await open(`/diff?before=${runs.at(-1).id}&after=${runs[0].id}`, PHONE);
    const row = page.locator("#view tr", { hasText: "resources" }).first();
    await row.scrollIntoViewIfNeeded();
    for (const cell of await row.locator("td").all()) await seen(cell);
    expect((await row.locator("td").first().boundingBox()).height, "one line").toBeLessThan(30);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
    expect(await seriousFaults(page)).toEqual([]);
  });
});
