import { DAY_MS } from "@tfwalk/model";
import { openHistory } from "@tfwalk/store/history";
import { range } from "d3-array";
import { expect, it, onTestFinished } from "vitest";
import { layOutHistory } from "../examples/history/lay-out.mjs";
import { madeRun } from "../packages/store/test/history/runs.ts";
import { eventually, PHONE, seriousFaults, useBrowser } from "./support/browser.ts";
import { describeWith } from "./support/programs.ts";
import { sight } from "./support/seen.ts";
import { startServe } from "./support/serve.ts";
import { scratchDirectory, tfwalk } from "./support/workspace.ts";

const HOUR_MS = 3_600_000;
const LOOKS = [
  { colorScheme: "light", viewport: { width: 1280, height: 900 } },
  { colorScheme: "dark", ...PHONE },
];
const shown = async (page, selector) =>
  (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
const link = (within, name) => within.getByRole("link", { name }).first();

async function seen(locator) {
  await locator.evaluate((element) => element.scrollIntoView({ block: "center" }));
  await eventually(() => sight(locator)).toBe("seen");
}

async function fits(page) {
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize().width);
  expect(await seriousFaults(page)).toEqual([]);
}

describeWith(["chromium"], "the overview of serve", () => {
  const browser = useBrowser();
  async function serving(batches, home = scratchDirectory()) {
    const history = await openHistory({ state: home });
    await history.addSpans(batches);
    await history.close();
    const serve = await startServe(["--state", home], { home });
    onTestFinished(() => serve.kill());
    return async (options) => {
      const page = await browser.open(serve.link, options);
      await page.getByText("Nothing is running").waitFor();
      await link(page, "Overview").click();
      return page;
    };
  }

  it("shows the example's teams, its failures that come back, and its fixes", async () => {
    const home = scratchDirectory();
    layOutHistory(home);
    const summary = async () =>
      JSON.parse((await tfwalk(["summary", "--json", "--state", home], { cwd: home })).stdout);
    while ((await summary()).notAnalysed);
    const open = await serving([], home);
    for (const look of LOOKS) {
      const page = await open(look);
      await page.getByLabel("Group by").fill("team");
      await page.keyboard.press("Enter");
      await eventually(async () => (await shown(page, ".spent .title")).sort()).toEqual([
        "apps",
        "data",
        "edge",
        "payments",
      ]);
      const failure = page.locator("#failures li").first();
      for (const words of ["5 runs", "4 passed when the same commit ran again", "In 2 projects"]) {
        await seen(failure.getByText(words));
      }
      await seen(page.locator("#fixes .source").first());
      expect(await shown(page, "#fixes .source")).toContain("worker/main.tf:3");
      await seen(page.getByText("their savings do not add up"));
      await fits(page);
      await link(failure, /^Latest/).click();
      await eventually(() => shown(page, "#verdict")).toEqual([expect.stringContaining("failed")]);
    }
  });

  it("ranks 300 projects against the period before, and keeps the filters and period in its links", async () => {
    const run = (place, daysAgo, ms, result) =>
      madeRun(`${place} ${daysAgo}`, {
        ...{
          project: `platform/production/eu-west-1/service-${place}`,
          atMs: Date.now() - daysAgo * DAY_MS,
          ms,
          result,
        },
        resource: place > 0 ? { team: place % 2 ? "odd" : "even" } : {},
      });
    const open = await serving([
      ...range(300).map((place) => run(place, 1, 1000 + place)),
      run(7, 2, 3 * HOUR_MS, "failure"),
      run(7, 10, 2 * HOUR_MS),
    ]);
    for (const look of LOOKS) {
      const page = await open(look);
      await page.getByLabel("Time", { exact: true }).selectOption("7d");
      await seen(page.getByText("301 runs took 3.1h, and 1 failed"));
      const first = page.locator(".spent tbody tr").first();
      for (const words of ["service-7", "+50% from 2h", "1 failed"]) await seen(first.getByText(words));
      await page.getByRole("button", { name: "Show more" }).click();
      await seen(page.getByText("58 of 300"));
      await fits(page);

      await page.getByLabel("Group by").fill("team");
      await page.keyboard.press("Enter");
      await eventually(() => shown(page, ".spent .title")).toEqual(["odd", "even", "(no team)"]);
      expect(await shown(page, ".spent a.title")).toEqual(["odd", "even"]);
      await link(page, "odd").click();
      await seen(page.getByText("151 runs took"));
      expect(await page.getByLabel("Attribute", { exact: true }).inputValue()).toBe("team=odd");
      await fits(page);
      await link(page, "1 failed").click();
      await eventually(() => shown(page, ".runs .result")).toEqual(["failed"]);
      expect(Object.fromEntries(new URLSearchParams(page.url().split("?")[1]))).toEqual({
        ...{ project: "platform/production/eu-west-1/service-7", result: "failure" },
        ...{ where: "team=odd", since: "7d" },
      });

      await page.goBack();
      await seen(page.getByText("151 runs took"));
      await page
        .getByLabel("From", { exact: true })
        .fill(new Date(Date.now() - 20 * DAY_MS).toISOString().slice(0, 10));
      await seen(page.getByText("152 runs took"));
    }
  });

  it("says when there is no run, and what it could not count", async () => {
    const page = await (await serving([madeRun(1, { atMs: Date.now() - 2 * DAY_MS })]))(PHONE);
    await page.getByLabel("Group by").fill("cost-centre");
    await page.keyboard.press("Enter");
    await seen(page.getByText("History has no value of that attribute"));
    await seen(page.getByText("No run failed."));
    await page.getByLabel("Time", { exact: true }).selectOption("1h");
    await seen(page.getByText("No run is stored for this time"));
    await page.getByRole("button", { name: "Filters" }).click();
    await page.getByLabel("Branch", { exact: true }).fill("main");
    await page.keyboard.press("Enter");
    await seen(page.getByText("No run matches"));
    await fits(page);
  });
});
