// Times a report's page in Chromium: its loading, a search, and each frame while it scrolls and zooms with every
// matching span listed.
//
//   node bench/report-page.mjs PAGE.html [SEARCH]
import path from "node:path";
import { pathToFileURL } from "node:url";
import { quantile } from "d3-array";
import { chromium } from "playwright-core";
import which from "which";

const [file, query = "e"] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: which.sync("chromium") });
const page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
await page.goto(pathToFileURL(path.resolve(file)).href);

const { loadMs, searchMs, listed, frames } = await page.evaluate(async (text) => {
  const nextFrame = () => new Promise(requestAnimationFrame);
  await nextFrame();
  const loadMs = performance.now();
  const [search, rows] = ["search", "rows"].map((id) => document.getElementById(id));
  rows.scrollIntoView();
  search.value = text;
  const searchedAt = performance.now();
  search.dispatchEvent(new Event("input"));
  // The page is drawn once the event is over.
  await new Promise(setTimeout);
  rows.getBoundingClientRect();
  const searchMs = performance.now() - searchedAt;

  const frames = { scroll: [], zoom: [] };
  const moves = {
    scroll: () => rows.scrollBy(0, 100),
    zoom: (frame) =>
      rows.dispatchEvent(new WheelEvent("wheel", { ctrlKey: true, deltaY: frame % 60 < 30 ? -10 : 10, clientX: 700 })),
  };
  for (const [name, move] of Object.entries(moves)) {
    for (let frame = 0, before = await nextFrame(); frame < 300; frame++) {
      move(frame);
      const now = await nextFrame();
      frames[name].push(now - before);
      before = now;
    }
  }
  return { loadMs, searchMs, listed: document.getElementById("count").textContent, frames };
}, query);
await browser.close();

console.log(`loaded in ${Math.round(loadMs)} ms; found ${listed} in ${Math.round(searchMs)} ms`);
for (const [name, times] of Object.entries(frames)) {
  const [median, slow] = [0.5, 0.95].map((share) => quantile(times, share).toFixed(1));
  console.log(`${name}: ${median} ms a frame, ${slow} ms at the 95th percentile`);
}
