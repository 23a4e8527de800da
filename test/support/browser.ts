import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { program } from "./programs.ts";

export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

export const eventually = (read) => expect.poll(read, { timeout: 30_000 });

/** One Chromium for a suite. */
export function useBrowser() {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: program("chromium") });
  });
  afterAll(() => browser?.close());

  /** Fails the test if the page reports an error that is not `expected`, or asks for anything from elsewhere. */
  async function open(url, { expected = /^$/, ...options } = {}) {
    const page = await browser.newPage({ viewport: { width: 1400, height: 1000 }, ...options });
    const faults = [];
    const [home] = url.split("#");
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(home) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults.filter((fault) => !expected.test(fault))).toEqual([]);
    });
    await page.goto(url);
    return page;
  }
  return { open };
}

/** What axe finds serious or critical in the page as it is now. */
export async function seriousFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}
