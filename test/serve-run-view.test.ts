import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { openHistory } from "@tfwalk/store/history";
import { expect, it, onTestFinished } from "vitest";
import { madeRun } from "../packages/store/test/history/runs.ts";
import { eventually, PHONE, seriousFaults, useBrowser } from "./support/browser.ts";
import { sqliteStore } from "./support/history-stores.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { sight } from "./support/seen.ts";
import { startServe } from "./support/serve.ts";
import { scratchDirectory, tfwalk } from "./support/workspace.ts";
import { configuration, fileAppears, HELD_APPLY } from "./support/wrapping.ts";

const made = (name, hours) =>
  madeRun(name, { atMs: Date.now() - hours * 3_600_000, resource: { "terraform.job.id": "a".repeat(32) } });

describeWith(["chromium"], "serve's view of a run", () => {
  const browser = useBrowser();

  async function open(home, args, options) {
    const serve = await startServe(args, { home });
    onTestFinished(() => serve.kill());
    const page = await browser.open(serve.link, options);
    await page.waitForURL(`${serve.url}/#/`);
    return { serve, page };
  }

  /** Follows the link to the open work of a real apply. */
  async function watchHeldApply(options = {}) {
    const cwd = configuration(HELD_APPLY);
    const command = ["run", "--project", "shop", "--", program("terraform"), "apply", "-auto-approve"];
    const run = tfwalk(command, { cwd, stdio: "ignore" });
    onTestFinished(async () => {
      writeFileSync(path.join(cwd, "finish"), "");
      await run;
      // Terraform outlives a killed tfwalk, and must see that file before its directory is removed.
      await eventually(() => existsSync(path.join(cwd, ".terraform.tfstate.lock.info"))).toBe(false);
    });
    const { page } = await open(cwd, [], options);
    await fileAppears(cwd, "started");
    await page.getByRole("link", { name: "terraform_data.held" }).click();
    await eventually(() => page.locator("#details h3").textContent()).toBe("terraform_data.held");
    return { page, run };
  }
  const twoAnswers = async (page) => {
    for (const _ of [1, 2]) await page.waitForResponse(/page\/runs\//);
  };

  itWith(["terraform"], "keeps a click and a selection through its updates, and grows after Show", async () => {
    const { page } = await watchHeldApply();
    const show = page.getByRole("button", { name: "Show" }).first();
    await show.hover();
    await page.mouse.down();
    await twoAnswers(page);
    await page.mouse.up();
    await eventually(() => page.evaluate(() => document.activeElement.id)).toBe("rows");

    const [row, ruler] = [page.locator('[aria-selected="true"]'), () => page.locator("#axis").innerHTML()];
    await eventually(() => page.url()).toContain("%40");
    const shown = await ruler();
    await eventually(ruler).not.toBe(shown);
    expect(await sight(row)).toBe("seen");

    // Both of these change with each answer.
    for (const part of ["#details dd", "#verdict"]) {
      const selection = () => page.evaluate(() => String(getSelection()));
      await page.locator(part).first().selectText();
      const [text, before] = [await selection(), await ruler()];
      await twoAnswers(page);
      await eventually(ruler).not.toBe(before);
      expect([await selection(), text]).toEqual([text, expect.stringMatching(/\d/)]);
      await page.evaluate(() => getSelection().removeAllRanges());
      await eventually(() => page.locator(part).first().textContent()).not.toBe(text);
    }
  });

  itWith(["terraform"], "shows a linked span on a phone, and says what is known once tfwalk is killed", async () => {
    const { page, run } = await watchHeldApply(PHONE);
    await twoAnswers(page);
    expect(await sight(page.locator('[aria-selected="true"]'))).toBe("seen");
    run.kill("SIGKILL");
    await eventually(() => page.locator("main").innerText()).toMatch(/no longer answers|in trouble/);
    expect(await page.locator("main").innerText()).not.toMatch(/in trouble|on their way/);
    await eventually(() => sight(page.getByText("as it was last seen"))).toBe("seen");
    await page.reload();
    await page.getByText("tfwalk no longer answers").waitFor();
    expect(await page.getByRole("alert").count()).toBe(0);
    expect(await seriousFaults(page)).toEqual([]);
  });

  it("says that the server is gone, and has the job's new run and the reader's place when it is back", async () => {
    const [home, env] = [scratchDirectory(), { TFWALK_TOKEN: "a-token-of-some-length-1234" }];
    const [history, runs] = [await openHistory({ state: home }), [3, 2, 1].map((hours) => made(hours, hours))];
    onTestFinished(() => history.close());
    await history.addSpans(runs.slice(0, 2));
    const serve = await startServe(["--state", home], { home, env });
    onTestFinished(() => serve.kill());
    const page = await browser.open(`${serve.url}/#token=${env.TFWALK_TOKEN}`, { expected: /ERR_/, ...PHONE });
    await page.goto(`${serve.url}/#/runs/${runs[0].runId}?job=1&run=2&q=plan`);
    await eventually(() => sight(page.locator('[aria-selected="true"]'))).toBe("seen");
    await serve.kill();
    await eventually(() => sight(page.getByRole("alert"))).toBe("seen");
    await history.addSpans(runs.slice(2));
    const next = await startServe(["--state", home, "--port", new URL(serve.url).port], { home, env });
    onTestFinished(() => next.kill());
    await eventually(() => page.locator("button.job-row").count()).toBe(3);
    expect(await page.getByRole("alert").count()).toBe(0);
    expect(await page.locator(".job-row[aria-current]").textContent()).toMatch(/^2\./);
    expect(await sight(page.locator('[aria-selected="true"]'))).toBe("seen");
  });

  it("lists the runs of a job some of whose spans have expired", async () => {
    const store = sqliteStore(scratchDirectory());
    const [home, history] = [store.options.state, await openHistory(store.options)];
    const [old, recent] = [made("old", 40 * 24), made("recent", 1)];
    await history.addSpans([old, recent]);
    await store.execute(`update runs set recorded_ms = 1 where id = '${old.runId}'`);
    await history.prune();
    await history.close();
    const { serve, page } = await open(home, ["--state", home], PHONE);
    await page.goto(`${serve.url}/#/runs/${recent.runId}`);
    await page.getByRole("link", { name: "Whole job" }).click();
    await eventually(() => page.locator("main").innerText()).toContain("The spans of 1 of them are no longer kept");
    expect(await page.getByRole("alert").count()).toBe(0);
    expect(await seriousFaults(page)).toEqual([]);
    await page.getByLabel("Its runs").getByRole("link").first().click();
    await page.getByText("Its spans are no longer kept").waitFor();
    await page.getByRole("link", { name: "Whole job" }).click();
    await page.getByLabel("Its runs").getByRole("link").last().click();
    await page.getByRole("treeitem").first().waitFor();
    await page.goto(`${serve.url}/#/runs/${recent.runId.slice(0, 8)}?job=1`);
    await page.getByLabel("Its runs").waitFor();
    expect(await page.getByLabel("This run", { exact: true }).innerText()).toContain(`/ ${recent.runId.slice(0, 8)}`);
  });
});
