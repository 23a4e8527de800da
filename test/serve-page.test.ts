import { appendFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { openHistory } from "@tfwalk/store/history";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { layOutHistory } from "../examples/history/lay-out.mjs";
import { madeRun } from "../packages/store/test/history/runs.ts";
import { eventually, PHONE, seriousFaults, useBrowser } from "./support/browser.ts";
import { startProcess } from "./support/pipeline.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { listening, startServe } from "./support/serve.ts";
import { removeDirectory, temporaryDirectory } from "./support/server-process.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";
import { configuration, fileAppears, pathWith, QUICK_APPLY } from "./support/wrapping.ts";

const texts = (page, selector) => page.locator(selector).allTextContents();
const link = (page, name) => page.getByRole("link", { name }).first();

async function serveAlone(args = [], { home = scratchDirectory(), env } = {}) {
  const serve = await startServe(args, { home, env });
  onTestFinished(() => serve.kill());
  return serve;
}

describeWith(["chromium"], "the page of serve", () => {
  const browser = useBrowser();
  const state = temporaryDirectory("page");
  let example: Awaited<ReturnType<typeof startServe>>;
  beforeAll(async () => {
    layOutHistory(state);
    await startProcess(["trends", "--state", state], { home: state }).child;
    example = await startServe(["--state", state, "--trace-url", "https://traces.example/{traceId}"], { home: state });
  });
  afterAll(async () => {
    await example?.kill();
    await removeDirectory(state);
  });
  async function open(address, { serve = example, ...options } = {}) {
    const page = await browser.open(serve.link, options);
    await page.getByText("Nothing is running").waitFor();
    if (address === "/") return page;
    await page.goto(`${serve.url}/#${address}`);
    await page.reload();
    return page;
  }

  it("filters the runs by its address, and Back undoes each filter", async () => {
    const page = await open("/runs");
    const listed = async () =>
      (await page.locator("tr:not(.of-job) .which > a").evaluateAll((all) => all.map(({ hash }) => hash))).join();
    const stored = async (query) =>
      (await example.json(`/api/runs?brief&limit=50&${query}`)).runs.map(({ id }) => `#/runs/${id}`).join();
    await eventually(listed).toBe(await stored(""));
    await page.getByLabel("Attribute").fill("team=data");
    await page.keyboard.press("Enter");
    await eventually(listed).toBe(await stored("where=team%3Ddata"));
    await page.getByLabel("Result").selectOption("failure");
    await eventually(() => texts(page, "tr:not(.of-job) .result")).toEqual(["failed"]);
    await page.reload();
    await eventually(() => texts(page, "tr:not(.of-job) .result")).toEqual(["failed"]);
    await page.getByRole("combobox", { name: "Time" }).selectOption("1h");
    await page.getByText("No run matches").waitFor();
    for (const _ of ["time", "result", "attribute"]) await page.goBack();
    await eventually(listed).toBe(await stored(""));
    expect(await page.getByLabel("Attribute").inputValue()).toBe("");
    await link(page, "Older runs").click();
    await eventually(listed).toBe(await stored(`before=${(await example.json("/api/runs?brief&limit=50")).next}`));
  });

  itWith(["terraform"], "lists a script that failed by its own result, without its errands", async () => {
    const home = configuration(QUICK_APPLY);
    const waiting = "touch waiting; until [ -e finish ]; do sleep 0.1; done";
    const script = `terraform init; terraform apply -auto-approve; terraform output; ${waiting}; exit 3`;
    const env = { PATH: pathWith("terraform") };
    const job = tfwalk(["run", "--project", "shop", "--", "sh", "-c", script], { cwd: home, env });
    onTestFinished(() => void job.kill());
    const serve = await serveAlone([], { home });
    await fileAppears(home, "waiting");
    await eventually(async () => (await serve.json("/api/runs")).jobs).toMatchObject([{ result: "running", runs: 3 }]);
    // Its runs that are stored have left the view of now.
    await expect.poll(async () => (await serve.json("/api/page/now")).runs, { timeout: 15_000 }).toEqual([]);
    writeFileSync(path.join(home, "finish"), "");
    await job;
    const page = await open("/runs", { serve });
    await eventually(() => texts(page, ".runs .title")).toEqual(["shop sh", "shop apply"]);
    expect(await texts(page, ".runs .result")).toEqual(["failed", "succeeded"]);
    expect(await seriousFaults(page)).toEqual([]);
    await link(page, "List them").click();
    await eventually(() => texts(page, ".runs .title")).toHaveLength(4);
    await page.getByLabel("Result").selectOption("failure");
    await eventually(() => texts(page, ".runs .finding")).toEqual(["Exit code 3, after 3 runs"]);
    await link(page, "shop sh").click();
    await eventually(() => texts(page, "#job-verdict")).toEqual([expect.stringMatching(/^sh failed after/)]);
  });

  it("opens a run, a span and a job, each at an address of its own", async () => {
    const page = await open("/runs?result=failure");
    const [run] = (await example.json("/api/runs?result=failure&project=shop/live/database")).runs;
    await link(page, "shop/live/database apply").click();
    await eventually(() => texts(page, "#findings b")).toContain(run.finding.title);
    expect(await link(page, "Trace").getAttribute("href")).toBe(`https://traces.example/${run.traceId}`);
    await page.getByRole("treeitem", { name: "time_sleep.snapshot (destroy)" }).first().click();
    const other = await open(new URL(page.url()).hash.slice(1));
    await eventually(() => texts(other, "#details h3")).toEqual(["time_sleep.snapshot (destroy)"]);
    await link(page, "Whole job").click();
    await eventually(() => texts(page, "button.job-row .job-name")).toEqual([
      "1. terraform plan",
      "2. terraform apply",
    ]);
    await page.goBack();
    await page.locator("#job").waitFor({ state: "hidden" });
    await eventually(() => texts(page, "#details h3")).toEqual(["time_sleep.snapshot (destroy)"]);
  });

  it("says which project got slower and why, and compares two of its runs", async () => {
    const [trend] = (await example.json("/api/trends?project=shop/live/dns")).series;
    const [change] = trend.changes;
    expect(change.reasons.join()).toContain("http");
    const page = await open("/projects");
    await eventually(() => texts(page, ".slowdown:first-child .reasons li")).toEqual(change.reasons);
    expect(await texts(page, ".providers td:first-child")).toContainEqual(expect.stringMatching(/^http \d/));
    await link(page, "shop/live/dns plan").click();
    await page.getByRole("heading", { name: "Changes" }).waitFor();
    expect(await page.locator(".trend-chart circle").count()).toBe(trend.runs);
    expect(await page.locator(".trend-chart circle.slower").count()).toBe(change.runsAfter);
    const picks = page.getByRole("checkbox", { name: /^Pick/ });
    await picks.first().check();
    await picks.last().check();
    await page.getByRole("link", { name: "Compare", exact: true }).click();
    await eventually(() => texts(page, "#view h1")).toEqual([expect.stringContaining("slower")]);
    expect(await page.locator("#view table").first().textContent()).toContain("http");
  });

  it("tells the series of one project apart, and leads a link with no state or mode to one of them", async () => {
    const home = scratchDirectory();
    const history = await openHistory({ state: home });
    const made = (name, state, mode, atMs = Date.now()) =>
      madeRun(name, {
        atMs,
        workspace: "default",
        attributes: { "terraform.state.hash": state, "terraform.mode": mode },
      });
    await history.addSpans([
      made("old", undefined, undefined, Date.now() - 20 * 86_400_000),
      ...[1, 2].map((name) => made(name, "aaaaaaaaaaaaaaaa", "normal")),
      made(3, "bbbbbbbbbbbbbbbb", "normal"),
      made(4, "bbbbbbbbbbbbbbbb", "-target:1234567"),
    ]);
    await history.close();
    const serve = await serveAlone(["--state", home], { home });
    const page = await open("/projects", { serve });
    await eventually(async () => (await texts(page, ".series > :first-child")).sort()).toEqual([
      "plan (before the upgrade)",
      "plan (state aaaaaaa)",
      "plan (state bbbbbbb)",
      "plan -target (state bbbbbbb)",
    ]);
    const shows = async (title, runs) => {
      await eventually(() => texts(page, "#view h1")).toEqual([`estate ${title}`]);
      await eventually(() => page.locator(".which > a").count()).toBe(runs);
    };
    await link(page, "plan (state bbbbbbb)").click();
    await shows("plan (state bbbbbbb)", 1);
    await page.locator(".which > a").click();
    await page.getByRole("navigation", { name: "This run" }).getByRole("link", { name: "plan", exact: true }).click();
    await shows("plan (state bbbbbbb)", 1);
    const oldLink = `${serve.url}/#/series?project=estate&workspace=default&command=plan`;
    await page.goto(oldLink);
    await shows("plan (before the upgrade)", 1);
    await page.goto(`${oldLink}&since=7d`);
    await shows("plan (state aaaaaaa)", 2);
  });

  it("can be used by keyboard alone", async () => {
    const page = await open("/");
    const tabTo = async (words) => {
      for (let presses = 0; presses < 40; presses++) {
        await page.keyboard.press("Tab");
        if ((await page.evaluate(() => document.activeElement.textContent)).startsWith(words)) return;
      }
      throw new Error(`Tab does not reach ${words}`);
    };
    await tabTo("Runs");
    await page.keyboard.press("Enter");
    await page.locator(".runs").waitFor();
    await tabTo("shop/live/");
    await page.keyboard.press("Enter");
    await page.getByRole("treeitem").first().waitFor();
    await page.keyboard.type("/");
    await page.keyboard.type("state lock\n");
    await eventually(() => texts(page, "#details h3")).toEqual(["state lock"]);
  });

  it.each([{ colorScheme: "light" }, { colorScheme: "dark", ...PHONE }])(
    "has no serious finding from axe, and fits the screen, in the $colorScheme theme",
    async (options) => {
      const [after, before] = (await example.json("/api/runs?project=shop/live/database&command=apply")).runs;
      const page = await open("/", options);
      for (const [address, last] of [
        ["/runs?since=7d", ".runs"],
        [`/runs/${after.id}?job=1`, ".row"],
        [`/diff?before=${before.id}&after=${after.id}`, ".sides"],
        ["/projects", ".slowdown circle"],
        ["/series?project=shop/live/dns&workspace=default&command=plan&since=4d", ".runs"],
      ]) {
        await page.goto(`${example.url}/#${address}`);
        await page.locator(last).first().waitFor();
        expect(await seriousFaults(page), address).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), address).toBe(
          page.viewportSize().width,
        );
      }
    },
  );

  itWith(
    ["terraform"],
    "shows a live run, and its waterfall as it grows and ends, without losing the place",
    async () => {
      const held = (name, after) => `resource "terraform_data" "${name}" {
      depends_on = [${after}]
      provisioner "local-exec" { command = "touch started; until [ -e ${name} ]; do sleep 0.1; done" }
    }\n`;
      const cwd = configuration(held("one", "") + held("two", "terraform_data.one"));
      const page = await browser.open((await serveAlone([], { home: cwd })).link, { expected: /status of (404|503)/ });
      await page.getByText("Nothing is running").waitFor();
      const run = tfwalk(["run", "--project", "shop/held", "--", program("terraform"), "apply", "-auto-approve"], {
        cwd,
      });
      const release = (name) => writeFileSync(path.join(cwd, name), "");
      onTestFinished(() => ["one", "two"].forEach(release) ?? run);
      await fileAppears(cwd, "started");
      await eventually(() => texts(page, ".open-work li")).toEqual([
        expect.stringMatching(/data.one.*1 waiting behind it.*waiting for /),
      ]);
      expect(await seriousFaults(page)).toEqual([]);
      await link(page, "terraform_data.one").click();
      await eventually(() => texts(page, ".row.open.resource .name")).toEqual(["terraform_data.one"]);
      expect(await page.locator("#details").textContent()).toMatch(/^terraform_data.oneOpen for/);
      expect(await page.locator(".row.failed").count()).toBe(0);
      await page.getByLabel("Search spans").fill("terraform_data create");
      release("one");
      await eventually(() => texts(page, ".row.open.resource .name")).toEqual(["terraform_data.two"]);
      release("two");
      await eventually(() => page.locator("#verdict").textContent()).toContain("succeeded");
      expect(await page.locator("#details").textContent()).toMatch(/^terraform_data.oneTook/);
      expect(await page.getByLabel("Search spans").inputValue()).toBe("terraform_data create");
    },
  );

  it("keeps a run's text as text, and links only to http and https", async () => {
    const [home, name] = [scratchDirectory(), '<img src=x onerror=alert(1)>"&#?'];
    mkdirSync(path.join(home, "logs"));
    const nowMs = Date.now();
    for (const [index, url] of ["https://ci.example/1", "javascript:alert(1)"].entries()) {
      const file = path.join(home, `logs/${index}.log`);
      appendFileSync(file, tinyLog(nowMs - 5000 - index * 1000).whole("a"));
      const env = { OTEL_RESOURCE_ATTRIBUTES: `cicd.pipeline.run.url.full=${url}` };
      await tfwalk(["trace", file, "--project", name], { cwd: home, env });
    }
    const serve = await serveAlone([], { home });
    expect((await serve.get("/")).headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self';/,
    );
    const page = await open("/runs", { serve });
    await eventually(() => texts(page, ".which > a")).toEqual([`${name} apply`, `${name} apply`]);
    const outside = () => page.locator("a:not([href^='#'])").evaluateAll((all) => all.map(({ href }) => href));
    expect(await outside()).toEqual(["https://ci.example/1"]);
    await page.locator("tr:not(.of-job) .which > a").last().click();
    await page.getByRole("treeitem").first().waitFor();
    expect(await outside()).toEqual([]);
    await link(page, name).click();
    await eventually(() => page.getByLabel("Project").inputValue()).toBe(name);
    expect(await page.locator("main img").count()).toBe(0);
  });

  it("signs in by the printed link, and keeps only a key that ends with that serve", async () => {
    const home = scratchDirectory();
    const serve = await serveAlone([], { home });
    const page = await browser.open(`${serve.url}/`, { expected: /status of 401|ERR_/ });
    await page.getByText("This server needs a token").waitFor();
    await page.goto(serve.link);
    await page.getByText("Nothing is running").waitFor();
    expect(page.url()).toBe(`${serve.url}/#/`);
    await page.reload();
    await page.getByText("Nothing is running").waitFor();
    const key = await page.evaluate(() => localStorage.getItem("tfwalk.token"));
    expect(key).not.toBe(serve.token);

    await serve.kill();
    const next = await serveAlone(["--port", new URL(serve.url).port], { home });
    expect((await next.get("/api/runs", { authorization: `Bearer ${key}` })).status).toBe(401);
    await page.getByText("has expired").waitFor();
    await page.goto(serve.link);
    await page.getByText("Nothing is running").waitFor();
  });

  it("is one click away from `npm run example`", async () => {
    const home = scratchDirectory();
    symlinkSync(path.join(repositoryRoot, "dist"), path.join(home, "dist"));
    const script = startProcess(["--port", "0"], { home, script: path.join(repositoryRoot, "scripts/example.mjs") });
    onTestFinished(() => script.stop().then(() => {}));
    const page = await browser.open((await listening(script)).link);
    await eventually(() => texts(page, ".live-run")).toEqual([expect.stringContaining("shop/live/estate")]);
  });

  it("asks once for a token, keeps it out of every address, and tells of a lost connection", async () => {
    const [home, env] = [scratchDirectory(), { TFWALK_TOKEN: "a-token-of-some-length-1234" }];
    const serve = await serveAlone([], { home, env });
    const page = await browser.open(`${serve.url}/#/runs`, { expected: /status of 40[14]|ERR_/ });
    const addresses = [];
    page.on("request", (request) => addresses.push(request.url(), page.url()));
    await page.getByLabel("Token").fill("wrong");
    await page.keyboard.press("Enter");
    await page.getByText("That token is wrong").waitFor();
    expect(await seriousFaults(page)).toEqual([]);
    await page.getByLabel("Token").fill(env.TFWALK_TOKEN);
    await page.keyboard.press("Enter");
    await page.getByText("No run is stored yet").waitFor();
    await page.goto(`${serve.url}/#/runs/abcdef`);
    await page.reload();
    await link(page, "the stored runs").waitFor();
    await link(page, "Now").click();
    await page.getByText("Nothing is running").waitFor();
    expect(addresses.join()).not.toContain(env.TFWALK_TOKEN);

    await serve.kill();
    await page.getByText("The connection is lost").waitFor();
    await serveAlone(["--port", new URL(serve.url).port], { home, env });
    await page.getByText("The connection is lost").waitFor({ state: "detached" });
  });
});
