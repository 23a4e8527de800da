// How far behind the page is, from a line's being written to its resource's being in the page, in Chromium.
import { appendFileSync, mkdirSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { max, quantile, range } from "d3-array";
import { chromium } from "playwright-core";
import which from "which";
import { startProcess } from "../test/support/pipeline.ts";
import { startServe } from "../test/support/serve.ts";
import { until } from "../test/support/server-process.ts";
import { tinyLog } from "../test/support/tiny-log.ts";
import { type Row, seconds } from "./pipeline-support.ts";

const [RUNS, PAGES] = [200, 20];
const DONE_AT_FIRST = 100;
const STEP_MS = 2000;
/** Twenty pages that have just been opened are still compiling their script, on the same cores. */
const SETTLE_MS = 10_000;
const HOLD_MS = 60_000;
const TARGET_MS = 2000;

/** In each step every run ends its resource and begins one that is named for the run and the moment. */
async function play(logs: string, stop: AbortSignal, written: number[][]): Promise<void> {
  const fileOf = (run: number) => path.join(logs, `${run}.log`);
  const done = range(DONE_AT_FIRST).map((index) => `done${index}`);
  for (const run of range(RUNS)) appendFileSync(fileOf(run), tinyLog(Date.now() - 1000).whole(...done));
  for (let [turn, beginMs] = [0, Date.now()]; !stop.aborted; turn++) {
    await sleep(Math.max(0, beginMs + (turn * STEP_MS) / RUNS - Date.now()));
    const [run, nowMs] = [turn % RUNS, Date.now()];
    const [log, last] = [tinyLog(nowMs), written[run].at(-1)];
    appendFileSync(fileOf(run), (last ? log.end(`r${run}_${last}`) : "") + log.begin(`r${run}_${nowMs}`));
    written[run].push(nowMs);
  }
}

/** Runs in the page: notes when each name first came into it. */
const WATCH = `
  globalThis.seen = {};
  new MutationObserver(() => {
    for (const [name] of document.querySelector("main").textContent.matchAll(/r\\d+_\\d{13}/g)) seen[name] ??= Date.now();
  }).observe(document.body, { subtree: true, childList: true, characterData: true });`;

/** A resource that a page never showed counts until the page showed a later one of its run. */
function delaysOf(seen: Record<string, number>, written: number[][], fromMs: number, toMs: number): number[] {
  const shown = new Set(Object.keys(seen).map((name) => Number.parseInt(name.slice(1), 10)));
  return [...shown].flatMap((run) => {
    const seenAt = written[run].map((ms) => seen[`r${run}_${ms}`] ?? Number.POSITIVE_INFINITY);
    return written[run].flatMap((ms, at) => (ms >= fromMs && ms < toMs ? Math.min(...seenAt.slice(at)) - ms : []));
  });
}

export async function measure({ directory }): Promise<Row[]> {
  const home = path.join(directory, "page");
  const [logs, state] = [path.join(home, "logs"), path.join(home, "state")];
  mkdirSync(logs, { recursive: true });
  const [stop, written] = [new AbortController(), range(RUNS).map((): number[] => [])];
  const tail = startProcess(["tail", logs, "--state", state, "--project", "bench"], { home });
  const serve = await startServe(["--state", state], { home });
  const browser = await chromium.launch({ executablePath: which.sync("chromium") });
  const playing = play(logs, stop.signal, written);
  try {
    const { runs } = await until(`${RUNS} live runs`, async () => {
      const live = await serve.json("/api/live");
      return live.runs.length === RUNS && live;
    });
    const context = await browser.newContext({ viewport: { width: 1400, height: 1000 } });
    const signIn = await context.newPage();
    await signIn.goto(serve.link);
    await signIn.locator(".live-run").first().waitFor();
    await signIn.close();
    const pages = [];
    for (const index of range(PAGES)) {
      const page = await context.newPage();
      await page.goto(`${serve.url}/#/${index % 2 ? `runs/${runs[index * 9].id}` : ""}`);
      await page
        .locator(index % 2 ? ".row" : ".live-run")
        .first()
        .waitFor();
      // The strip above a waterfall comes by the route of the list, and would hide a waterfall that lags.
      await page.evaluate(index % 2 ? WATCH.replace('"main"', '"#timeline"') : WATCH);
      pages.push(page);
    }
    const fromMs = Date.now() + SETTLE_MS;
    await sleep(SETTLE_MS + HOLD_MS + 3 * TARGET_MS);
    const seen = await Promise.all(pages.map((page) => page.evaluate("seen")));
    return ["the list of live runs", "a growing waterfall"].map((view, kind) => {
      const each = seen
        .filter((_, index) => index % 2 === kind)
        .map((its) => delaysOf(its, written, fromMs, fromMs + HOLD_MS));
      const delays = each.flat();
      const [median, slow] = [0.5, 0.99].map((share) => seconds(quantile(delays, share)));
      return {
        work: `From a log's line to ${view}, with ${RUNS} live runs and ${PAGES} pages open in Chromium`,
        baseline: `${delays.length} changes on ${each.length} pages`,
        measured: `median ${median}, 99th percentile ${slow}, longest ${seconds(max(delays))}`,
        target: "99% within 2 s",
        holds: each.every(({ length }) => length > 0) && quantile(delays, 0.99) <= TARGET_MS,
      };
    });
  } finally {
    stop.abort();
    await Promise.all([playing, browser.close(), serve.kill(), tail.kill()]);
  }
}
