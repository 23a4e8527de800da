// Bundles the page of `tfwalk serve`.
import { copyFile } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { BROWSERS } from "./build-report.mjs";

const source = (file) => fileURLToPath(new URL(`serve/${file}`, import.meta.url));

/** Gives esbuild's metafile, with paths relative to `root`. */
export async function buildServerPage(root, outdir) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [source("main.tsx"), source("page.css")].map((file) => ({ in: file, out: "page" })),
    outdir,
    bundle: true,
    minify: true,
    target: BROWSERS,
    metafile: true,
  });
  for (const file of ["index.html", "icon.svg"]) await copyFile(source(file), path.join(outdir, file));
  return metafile;
}
