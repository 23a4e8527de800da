import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { apply, batches, http, resource, runsOf, sampled, span } from "../packages/analysis/test/runs.ts";
import { renderHtml } from "../packages/present/src/page/html.ts";
import { analyse } from "../packages/present/src/report/analyse.ts";
import { eventually, PHONE, seriousFaults, useBrowser } from "./support/browser.ts";
import { estateLog } from "./support/estate-log.ts";
import { describeWith, itWith } from "./support/programs.ts";
import { sight } from "./support/seen.ts";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";

const EXAMPLE = path.join(repositoryRoot, "examples/estate/apply.log.gz");
const fixture = (name) => path.join(repositoryRoot, `test/fixtures/logs/${name}.log.gz`);

describeWith(["chromium"], "the report's page", () => {
  const browser = useBrowser();

  async function open(write, options = {}) {
    const file = path.join(scratchDirectory(), "report.html");
    await write(file);
    const page = await browser.open(pathToFileURL(file).href, { offline: true, ...options });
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

  it("keeps a bar's words off the dashes of its wait", async () => {
    const last = resource("aws_db.last", 29, 30, { attributes: { "terraform.queued_ms": 29_000 } });
    const page = await open(ofRuns(apply(30, [last])));
    const row = page.getByRole("treeitem", { name: "aws_db.last" });
    const box = (part) => row.locator(part).evaluate((node) => node.getBoundingClientRect().toJSON());
    await eventually(async () => (await box(".wait")).width).toBeGreaterThan(300);
    expect((await box(".wait")).right).toBeLessThanOrEqual((await box("text")).left);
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

  /** A script waits for 10 s. Then both cores are full, and memory grows from 100 to 400 MiB. */
  function wrappedRun(limitMiB) {
    const memory = (mebibytes) => ({ memory_bytes: (mebibytes + 50) * 2 ** 20, private_bytes: mebibytes * 2 ** 20 });
    const busy = { cpu_ms: 20_000, bound_ms: 10_000, ...memory(400) };
    const { attributes, events } = sampled({ ...busy, cores: 2, memory_limit_bytes: limitMiB * 2 ** 20 }, [
      [10, { cpu_ms: 0, ...memory(100) }],
      [20, busy],
    ]);
    const script = span("process", "get-token.sh", 0, 10, { "terraform.usage.cpu_ms": 30 });
    return ofRuns(apply(20, [resource("aws_db.main", 0, 20, { children: [script] })], attributes, { events }));
  }
  /** At a share of the chart's width, and so many pixels from its top. */
  const isDrawn = (page, name, share, y) =>
    page
      .locator(`#usage-chart .${name}`)
      .evaluate(
        (shape, at) => shape.isPointInFill(new DOMPoint(shape.ownerSVGElement.clientWidth * at[0], at[1])),
        [share, y],
      );

  it.each([{ colorScheme: "light" }, { colorScheme: "dark", ...PHONE }])(
    "charts a wrapped run's processor and memory in step with the zoom, in the $colorScheme theme",
    async (options) => {
      const page = await open(wrappedRun(512), options);
      expect(await page.locator("#usage").innerText()).toMatch(
        /^It used 20s of processor time on 2 cores; peak memory 450 MiB/,
      );
      await eventually(() => page.locator("#machine p").allInnerTexts()).toEqual([
        "Processor, of 2 cores",
        "Memory needed, of 512 MiB",
      ]);
      expect(await page.locator("#usage-chart .limit").count()).toBe(2);
      const shapesAt = (share) =>
        Promise.all([
          isDrawn(page, "bound", share, 12),
          isDrawn(page, "memory", share, 50),
          isDrawn(page, "memory", share, 66),
        ]);
      expect([await shapesAt(0.25), await shapesAt(0.75)]).toEqual([
        [false, false, true],
        [true, true, true],
      ]);
      expect(await isDrawn(page, "memory", 0.75, 44)).toBe(false);

      await page.getByLabel("Search spans").fill("get-token");
      await eventually(() => names(page, ".row.process")).toEqual(["get-token.sh"]);
      expect(await page.locator("#details .times").textContent()).toBe("Took10sProcessor30msBegan at0ms");
      await page.getByRole("tree").press("Enter");
      await eventually(() => shapesAt(0.75)).toEqual([false, false, true]);
      for (let pans = 0; pans < 6; pans++) await page.getByRole("tree").press("Shift+ArrowRight");
      await eventually(() => shapesAt(0.75)).toEqual([true, true, true]);
      expect(await seriousFaults(page)).toEqual([]);
    },
  );

  it("leaves out a limit that is far off, and all usage where the run has none", async () => {
    const roomy = await open(wrappedRun(8192));
    await eventually(() => roomy.locator("#memory-label").innerText()).toBe("Memory, up to 450 MiB");
    expect(await roomy.locator("#usage-chart .limit").count()).toBe(1);
    const plain = await open(ofRuns(apply(20, [resource("aws_db.main", 0, 20)])));
    expect(
      await plain.locator("#usage, #machine, .legend .process, .legend .bound").filter({ visible: true }).count(),
    ).toBe(0);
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

  it("pans by a drag that selects nothing, and zooms by a double click and by a pinch", async () => {
    const page = await open(ofRuns(apply(30, batches(6, 10, 2))), { hasTouch: true });
    const stretch = () => ["from", "to"].map((name) => Number(new RegExp(`${name}=([\\d.]+)`).exec(page.url())?.[1]));
    await page.getByRole("treeitem", { name: "aws_thing.t[2]" }).dblclick();
    await eventually(stretch).toEqual([9000, 21_000]);
    const { x, y, width } = await page.getByRole("treeitem", { name: "aws_thing.t[0]" }).boundingBox();
    await page.mouse.move(x + width - 100, y + 10);
    await page.mouse.down();
    await page.mouse.move(x + width - 200, y + 10, { steps: 4 });
    await page.mouse.up();
    await eventually(() => stretch()[0]).toBeGreaterThan(10_000);
    expect(stretch()[1] - stretch()[0]).toBeCloseTo(12_000, 0);
    expect(await selected(page)).toBe("aws_thing.t[2]");
    const fingers = await page.context().newCDPSession(page);
    for (const [type, apart] of [["Start", 50], ["Move", 75], ["Move", 100], ["End"]]) {
      const touchPoints = apart ? [-apart, apart].map((dx) => ({ x: x + width - 300 + dx, y: y + 10 })) : [];
      await fingers.send("Input.dispatchTouchEvent", { type: `touch${type}`, touchPoints });
    }
    await eventually(() => stretch()[1] - stretch()[0]).toBeCloseTo(6000, -1);
  });

  it("follows the system's theme, and can be switched", async () => {
    const page = await open(ofRuns(apply(4, batches(2, 4, 10))), { colorScheme: "dark" });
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

  it("opens on the first finding's span, and names each finding's button", async () => {
    const page = await open(ofLog(EXAMPLE));
    expect(await names(page, '[aria-selected="true"]')).toEqual(["init aws.sydney"]);
    for (const title of await page.locator("#findings b").allTextContents()) {
      expect(await page.getByRole("button", { name: `Show in the waterfall: ${title}` }).count()).toBe(1);
    }
  });

  it("keeps the run, the span, the filters and the zoom through a reload, Back and Forward", async () => {
    const page = await open(ofRuns(apply(4, batches(3, 4, 10)), apply(30, batches(6, 10, 2))));
    const place = async () => ({
      run: await page.getByLabel("Run", { exact: true }).evaluate((picker) => picker.selectedIndex),
      verdict: await page.locator("#verdict").textContent(),
      critical: await page.getByLabel("Critical path only").isChecked(),
      query: await page.getByLabel("Search spans").inputValue(),
      rows: await names(page),
      selected: await selected(page),
    });
    const places = [await place()];
    for (const step of [
      () => page.getByLabel("Run", { exact: true }).selectOption({ index: 0 }),
      () => page.getByRole("treeitem", { name: "aws_thing.t[1]" }).click(),
      () => page.getByLabel("Critical path only").check(),
      () => page.getByLabel("Search spans").pressSequentially("thing"),
    ]) {
      await step();
      places.push(await place());
    }
    const whole = await ruler(page);
    await page.getByRole("button", { name: "Zoom in" }).click();
    await eventually(() => page.url()).toMatch(/q=thing.*from=/);
    const zoomed = await ruler(page);
    expect(zoomed).not.toBe(whole);
    await page.reload();
    await eventually(() => ruler(page)).toBe(zoomed);
    expect(await place()).toEqual(places.at(-1));
    for (const earlier of places.toReversed().slice(1)) {
      await page.goBack();
      await eventually(place).toEqual(earlier);
    }
    await page.goForward();
    await eventually(place).toEqual(places[1]);
  });

  it("searches to the longest match, with its bar in view, and keeps it selected", async () => {
    const page = await open(ofLog(EXAMPLE));
    await page.getByRole("button", { name: "Show" }).first().click();
    const search = page.getByLabel("Search spans");
    await search.pressSequentially("setting[10]");
    const row = page.locator('[aria-selected="true"]');
    await eventually(() => row.locator("text").textContent()).toBe("11.9s");
    await eventually(() => barWidth(page)).toBeGreaterThan(100);
    await search.clear();
    await page.getByLabel("Minor spans too").uncheck();
    await page.getByLabel("Critical path only").check();
    await page.getByLabel("Critical path only").uncheck();
    await eventually(() => row.textContent()).toBe("aws_ssm_parameter.setting[10]11.9s");
    await search.fill("throttled");
    expect(await names(page, ".row.resource:not(.context)")).toContain("aws_ssm_parameter.setting[10]");
    expect(await names(page)).not.toContain("time_sleep.database");
  });

  it("says which time is the queue's, and draws the back-off before a retry", async () => {
    const retry = { "http.request.resend_count": 1, "terraform.backoff_ms": 9000 };
    const attempts = [http("Put", 0, 0.002, { "http.response.status_code": 429 }), http("Put", 9.002, 9.004, retry)];
    const queued = resource("aws_db.last", 12, 17, { attributes: { "terraform.queued_ms": 11_800 } });
    const page = await open(ofRuns(apply(17, [resource("aws_a.b", 0, 12, { children: attempts }), queued])));
    const words = (name) => page.getByRole("treeitem", { name }).last().locator("text").textContent();
    expect(await words("aws_db.last")).toBe("11.8s queued + 5s");
    await page.getByLabel("Search spans").fill("back-off");
    expect(await words("Put")).toBe("9s back-off + 2ms");
    await eventually(() => page.locator(".wait.paused").evaluate((line) => line.getBBox().width)).toBeGreaterThan(300);
  });

  it("leads from a panic to its message and stack, and finds them", async () => {
    const page = await open(ofLog(fixture("panic.terraform-1.15")));
    await page.getByRole("button", { name: /Show.*panicked/ }).click();
    const details = await page.locator("#details").textContent();
    expect(details).toMatch(/exception\.message.*exception\.stacktrace/s);
    const victim = await selected(page);
    await page.getByLabel("Search spans").fill(/\w+\.go:\d+/.exec(details)[0]);
    expect(await names(page, ".row:not(.context)")).toContain(victim);
  });

  it("has whole names, the details on the screen, and pans under a finger at 390 px", async () => {
    const page = await open(ofLog(EXAMPLE), PHONE);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await page.getByLabel("Search spans").fill("aws_ssm_parameter.setting create");
    const row = page.getByRole("treeitem", { name: "aws_ssm_parameter.setting[11]" });
    await row.tap();
    expect(await row.locator(".name").evaluate((name) => name.scrollWidth - name.clientWidth)).toBe(0);
    const title = await page.locator("#details h3").boundingBox();
    expect(title.y + title.height).toBeLessThan(800);
    await page.getByRole("button", { name: "Zoom in" }).tap();
    const from = () => Number(/from=([\d.]+)/.exec(page.url())?.[1]);
    await eventually(from).toBeGreaterThan(0);
    await page.locator("#chart").evaluate((chart) => chart.scrollIntoView());
    const [before, { y }] = [from(), await page.getByRole("tree").boundingBox()];
    const finger = await page.context().newCDPSession(page);
    for (const [type, x] of [["Start", 300], ["Move", 270], ["Move", 240], ["End"]]) {
      await finger.send("Input.dispatchTouchEvent", { type: `touch${type}`, touchPoints: x ? [{ x, y: y + 30 }] : [] });
    }
    await eventually(from).toBeGreaterThan(before + 1000);
  });

  it.each([{ colorScheme: "light" }, { colorScheme: "dark", ...PHONE }])(
    "has no serious finding from axe, in the $colorScheme theme",
    async (options) => {
      expect(await seriousFaults(await open(ofLog(EXAMPLE), options))).toEqual([]);
    },
  );

  const selectedRow = (page) => page.locator('[aria-selected="true"]');
  const follow = (page, query) => page.goto(`${page.url().split("#")[0]}#?${new URLSearchParams(query)}`);

  it.each([{ viewport: { width: 1280, height: 720 } }, PHONE])(
    "puts the selected row and its details in sight, however it was reached, at $viewport.width px",
    async (options) => {
      const page = await open(ofLog(EXAMPLE), options);
      const shows = async (name) => {
        await eventually(() => selected(page)).toEqual(name);
        await eventually(() => sight(selectedRow(page))).toBe("seen");
        await eventually(() => sight(page.locator("#details h3"))).toBe("seen");
      };
      expect(await page.evaluate(() => scrollY)).toBe(0);
      await follow(page, { span: "aws_ssm_parameter.setting[11]" });
      await shows("aws_ssm_parameter.setting[11]");
      await follow(page, { span: "start provider aws.sydney" });
      await shows("init aws.sydney");
      await follow(page, { span: "time_sleep.database" });
      await page.reload();
      await shows("time_sleep.database");
      await page.evaluate(() => scrollTo(0, 0));
      await page.keyboard.press("/");
      await page.keyboard.press("Enter");
      await page.keyboard.press("End");
      await shows(expect.not.stringMatching(/^time_sleep.database$/));
      await page.getByRole("button", { name: "Show" }).first().click();
      await shows("init aws.sydney");
      // With only the top of the waterfall on the screen, the details are far below the row.
      await page.getByRole("tree").press("Home");
      await selectedRow(page).evaluate((row) => scrollBy(0, row.getBoundingClientRect().bottom + 50 - innerHeight));
      await selectedRow(page).click();
      await shows("terraform apply");
    },
  );

  it("says so when a link names a span or a run that it lacks, and selects no other span", async () => {
    const page = await open(ofLog(EXAMPLE), PHONE);
    await follow(page, { span: "time_sleep.network@999999" });
    await eventually(() => sight(page.getByText("This run has no span"))).toBe("seen");
    expect(await selectedRow(page).count()).toBe(0);
    await page.getByRole("button", { name: "Search for its name" }).click();
    expect(await selected(page)).toBe("time_sleep.network");
    await page.getByLabel("Search spans").fill("no such thing");
    expect(await page.locator("#details").textContent()).toBe("No span matches the search.");
    await follow(page, { run: "7" });
    await eventually(() => sight(page.getByText("There is no run 7"))).toBe("seen");
  });

  it("selects the resource whose address is searched for, and not its expansion", async () => {
    const page = await open(ofLog(EXAMPLE));
    for (const address of ["time_sleep.network", "time_sleep.database"]) {
      await page.getByLabel("Search spans").clear();
      await page.getByLabel("Search spans").pressSequentially(address);
      expect(await selected(page)).toBe(address);
      await eventually(() => sight(selectedRow(page))).toBe("seen");
    }
    await page.getByLabel("Search spans").fill("time_sleep.network (expand)");
    expect(await selected(page)).toBe("time_sleep.network (expand)");
    await page.getByLabel("Search spans").fill("time_sleep.server");
    expect(await selected(page)).toMatch(/^time_sleep\.server\[\d+\]$/);
  });

  it("cuts no figure short at 390 px", async () => {
    const page = await open(ofRuns(apply(45_296, batches(1200, 377, 10))), PHONE);
    await page.getByLabel("Search spans").fill("aws_thing");
    for (const figure of await page.locator("#count, .stake, #details .times dd").all()) {
      await figure.scrollIntoViewIfNeeded();
      expect(await sight(figure), await figure.textContent()).toBe("seen");
    }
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
    expect(await page.locator("#findings b").first().textContent()).toMatch(
      /^(Saving the state|Working through a graph)/,
    );
    await reachesTheEnd(page, "null_resource create", /^module\.m\d+\.null_resource/);
    expect(await page.locator("#count").textContent()).toMatch(/^300 of /);
  });
});
