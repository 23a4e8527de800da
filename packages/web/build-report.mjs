// Bundles the page's style and script into one JSON file, from which `tfwalk report --html` makes a page.
import { readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const source = (file) => fileURLToPath(new URL(`report/${file}`, import.meta.url));

export const BROWSERS = ["chrome123", "firefox124", "safari17.5"];

async function bundle(file, banner) {
  const options = { bundle: true, minify: true, write: false, target: BROWSERS };
  const { outputFiles } = await build({ ...options, entryPoints: [source(file)], banner });
  return outputFiles[0].text;
}

export async function buildReportPage(outdir) {
  const licenceOf = (name) => readFile(new URL("../LICENSE", import.meta.resolve(name)), "utf8");
  const licences = `D3 (d3js.org).\n${await licenceOf("d3-scale")}\nAnd Preact.\n${await licenceOf("preact")}`;
  const assets = {
    style: await bundle("style.css"),
    script: await bundle("main.tsx", { js: `/*! Includes ${licences}*/` }),
  };
  await writeFile(path.join(outdir, "report-page.json"), JSON.stringify(assets));
}
