import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { analyse, renderHtml } from "../packages/report/src/index.ts";
import { apply, batches, http, resource, runsOf } from "../packages/report/test/runs.ts";
import { estateLog } from "./support/estate-log.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";

const EXAMPLE = path.join(repositoryRoot, "examples/estate/apply.log.gz");
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

describeWith(["chromium"], "the report's page", () => {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: program("chromium") });
  });
  afterAll(() => browser?.close());

  /** Fails the test if the page reports an error, or asks for anything but itself. */
  async function open(write, colorScheme = "light") {
    const file = path.join(scratchDirectory(), "report.html");
    await write(file);
    const page = await browser.newPage({ viewport: { width: 1400, height: 1000 }, colorScheme, offline: true });
    const faults = [];
    const url = pathToFileURL(file).href;
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.url() !== url && faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    await page.getByRole("treeitem").first().waitFor();
    return page;
  }

  const ofLog = (log) => async (file) => expect((await tfwalk(["report", log, "--html", file])).stderr).toContain(file);
  const ofRuns =
    (...roots) =>
    async (file) => {
      const assets = JSON.parse(readFileSync(path.join(repositoryRoot, "dist/report-page.json"), "utf8"));
      const analyses = (await runsOf(...roots)).map((run, index) => analyse(run, index + 1));
      writeFileSync(file, renderHtml(analyses, assets));
    };
  const names = (page, selector = ".row") => page.locator(`${selector} .name`).allTextContents();
  const selected = (page) => page.locator("#details h3").textContent();
  const barWidth = async (page) => Number(await page.locator('[aria-selected="true"] .work').getAttribute("width"));
  const ruler = async (page) => (await page.locator("#axis text").allTextContents()).join();

  it("shows the findings, and leads from one to its span and log line", async () => {
    const page = await open(ofLog(EXAMPLE));
    const { findings } = JSON.parse((await tfwalk(["report", EXAMPLE, "--json"])).stdout).runs[0];
    expect(await page.locator("#findings b").allTextContents()).toEqual(findings.map(({ title }) => title));
    await page.getByRole("button", { name: "Show" }).first().click();
    expect(await selected(page)).toBe(findings[0].span.name);
    expect(await page.locator("#details").textContent()).toContain(`Log line${findings[0].span.line}`);
    await eventually(() => barWidth(page)).toBeGreaterThan(400);
  });

  it("marks the critical path, draws queueing apart from work, and charts the slots", async () => {
    const last = resource("aws_db.last", 20, 30, {
      after: ["aws_thing.t[0]"],
      attributes: { "terraform.queued_ms": 10_000 },
    });
    const page = await open(ofRuns(apply(30, [...batches(4, 10, 2), last], { "terraform.parallelism": 2 })));
    await page.getByLabel("Critical path only").check();
    expect(await names(page, ".row.critical")).toEqual(["aws_thing.t[0]", "aws_db.last"]);
    expect(await names(page)).toHaveLength(4);
    const row = page.getByRole("treeitem", { name: "aws_db.last" });
    const [waitFrom, waitTo, workFrom, workWidth] = await row.evaluate((node) =>
      [
        [".wait", "x1"],
        [".wait", "x2"],
        [".work", "x"],
        [".work", "width"],
      ].map(([part, key]) => Number(node.querySelector(part).getAttribute(key))),
    );
    expect(waitTo).toBe(workFrom);
    expect(waitTo - waitFrom).toBeCloseTo(workWidth);
    const filled = (x, y) =>
      page.locator("#slots .working").evaluate((shape, point) => shape.isPointInFill(new DOMPoint(...point)), [x, y]);
    // Both slots are in use while it queues, and one while it works.
    expect([await filled(waitFrom + 20, 15), await filled(workFrom + 20, 15), await filled(workFrom + 20, 35)]).toEqual(
      [true, false, true],
    );
  });

  it("can be used by keyboard alone", async () => {
    const page = await open(ofLog(EXAMPLE));
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("/");
    await page.keyboard.type("SLEEP.network create");
    expect(await page.locator("#count").textContent()).toMatch(/^1 of \d+ spans$/);
    await press("Enter");
    expect(await selected(page)).toBe("time_sleep.network");
    await eventually(() => barWidth(page)).toBeLessThan(50);
    await press("Enter");
    await eventually(() => barWidth(page)).toBeGreaterThan(400);
    const zoomed = await ruler(page);
    await press("Shift+ArrowRight", "Shift+ArrowRight");
    await eventually(() => ruler(page)).not.toBe(zoomed);
    await press("0");
    await eventually(() => barWidth(page)).toBeLessThan(50);
    await press("ArrowRight", "End");
    expect(await selected(page)).toBe("ApplyResourceChange");
    await press("ArrowLeft", "ArrowLeft");
    expect(await names(page)).toEqual(["terraform apply", "walk apply", "time_sleep.network"]);
  });

  it("zooms by the wheel and by dragging across the slots", async () => {
    const page = await open(ofLog(EXAMPLE));
    const { x, y, width } = await page.locator("#slots").boundingBox();
    const whole = await ruler(page);
    await page.mouse.move(x + width / 2, y + 200);
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -120);
    await page.keyboard.up("Control");
    await eventually(() => ruler(page)).not.toBe(whole);
    await page.getByRole("button", { name: "Whole run" }).click();
    await eventually(() => ruler(page)).toBe(whole);
    await page.mouse.move(x + width * 0.5, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.6, y + 20);
    await page.mouse.up();
    await eventually(() => ruler(page)).not.toMatch(/^0,/);
  });

  it("follows the system's theme, and can be switched", async () => {
    const page = await open(ofRuns(apply(4, batches(2, 4, 10))), "dark");
    const lightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await lightness()).toBeLessThan(50);
    await page.getByRole("button", { name: "Light theme" }).click();
    expect(await lightness()).toBeGreaterThan(200);
  });

  it("keeps names as text, and lets another run be chosen", async () => {
    const name = 'a_b.c["</script><!--<img src=x onerror=alert(1)>&amp;"]';
    const failed = apply(9, [resource(name, 0, 9, { error: name, children: [http(name, 0, 8)] })], {
      "terraform.result": "failure",
    });
    const page = await open(ofRuns(apply(4, batches(1, 4, 10)), failed));
    expect(await selected(page)).toBe(name);
    expect(await page.locator("#findings").textContent()).toContain(name);
    expect(await page.locator("img").count()).toBe(0);
    await page.getByLabel("Run", { exact: true }).selectOption({ index: 1 });
    expect(await names(page)).toEqual(["terraform apply", "walk apply", "aws_thing.t[0]"]);
  });

  async function reachesTheEnd(page, query, lastName) {
    await page.getByLabel("Minor spans too").check();
    await page.getByLabel("Search spans").fill(query);
    await page.getByRole("tree").press("End");
    await eventually(() => names(page, '[aria-selected="true"]')).toEqual([expect.stringMatching(lastName)]);
    // What keeps it smooth is that the page holds only what is in view.
    expect(await page.locator("*").count()).toBeLessThan(2000);
  }

  it("draws only the rows in view of 50,000", async () => {
    const page = await open(ofRuns(apply(5000, batches(50_000, 1, 10))));
    await reachesTheEnd(page, "aws_thing", /t\[49999\]/);
  });

  itWith(["terraform", "providers"], "opens a real apply of 300 resources", async () => {
    const page = await open(ofLog(await estateLog(300)));
    expect(await page.locator("#findings b").first().textContent()).toMatch(/^(Saving the state|Walking a graph)/);
    await reachesTheEnd(page, "null_resource create", /^module\.m\d+\.null_resource/);
    expect(await page.locator("#count").textContent()).toMatch(/^300 of /);
  });
});
