// Bundles the workspaces into dist/, which needs only libsql beside it. With --for-executable, it makes the bundle
// that executable.mjs compiles.
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildReportPage } from "../packages/web/build-report.mjs";
import { buildServerPage } from "../packages/web/build-serve.mjs";
import { buildScript, ENTRIES } from "./cached-scripts.mjs";
import { buildFirstFiles, FIRST_FILES } from "./first-files.mjs";
import { noticesOf } from "./notices.mjs";
import { writeSchemas } from "./schemas.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const forExecutable = process.argv.includes("--for-executable");
const outdir = root + (forExecutable ? "release/bundle" : "dist");

/**
 * Importing `node:process` opens all three standard streams, which makes a pipe that Terraform is reading
 * non-blocking under it. The global is the same object, with no such effect.
 */
const processAsGlobal = {
  name: "process-as-global",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(node:)?process$/ }, () => ({ path: "process", namespace: "global" }));
    onLoad({ filter: /^/, namespace: "global" }, () => ({ contents: "module.exports = globalThis.process;" }));
  },
};

/** zod keeps its settings in globals, which the library would share with the zod of the program that imports it. */
const zodToItself = {
  name: "zod-to-itself",
  setup({ onLoad }) {
    onLoad({ filter: /\/zod\/v4\/core\/(core|registries)\.js$/ }, ({ path }) => ({
      contents: `const globalThis = {};\n${readFileSync(path, "utf8")}`,
    }));
  },
};

/** fdir looks for picomatch as it loads, for a method that is not used. The executable would run the working directory's. */
const fdirAlone = {
  name: "fdir-alone",
  setup({ onLoad }) {
    onLoad({ filter: /\/fdir\/dist\/index\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/__require(\.resolve)?\("picomatch"\)/g, "null"),
    }));
  },
};

/** npm installs one version of string-width several times, and each copy would compile its own pattern for emoji. */
const stringWidthOnce = {
  name: "string-width-once",
  setup({ onResolve }) {
    const seenFrom = (directory) => createRequire(`${directory}/`).resolve("string-width");
    const ours = seenFrom(`${root}packages/present`);
    onResolve({ filter: /^string-width$/ }, ({ resolveDir }) =>
      readFileSync(seenFrom(resolveDir)).equals(readFileSync(ours)) ? { path: ours } : undefined,
    );
  },
};

/**
 * As they load, these make a segmenter and a pattern of every emoji, which is a sixth of a short command's time. Most
 * text needs neither. Of the characters that are one code unit, only those that show as emoji can match that pattern.
 */
const unicodeWhenNeeded = {
  name: "unicode-when-needed",
  setup({ onLoad }) {
    const late = (method, made, condition = "true") =>
      `{ ${method}(text) { return ${condition} && (this.made ??= ${made}).${method}(text); } }`;
    onLoad({ filter: /\/(string-width\/index|slice-ansi\/tokenize-ansi)\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8")
        .replace(/new Intl\.Segmenter\(.*\)(?=;)/, (made) => late("segment", made))
        .replace("/^\\p{RGI_Emoji}$/v", (made) =>
          late("test", made, "(text.length > 1 || (this.single ??= /\\p{Emoji_Presentation}/u).test(text))"),
        ),
    }));
  },
};

/** See `BUILD` in @tfwalk/model. */
const sourceHash = readdirSync(`${root}packages`)
  .map((name) => `${root}packages/${name}/src/`)
  .filter(existsSync)
  .flatMap((directory) => readdirSync(directory, { recursive: true }).map((file) => directory + file))
  .filter((file) => file.endsWith(".ts"))
  .sort()
  .reduce((hash, file) => hash.update(readFileSync(file)), createHash("sha256"))
  .digest("hex");

rmSync(outdir, { recursive: true, force: true });

const options = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  // Each command loads only its own chunks, which keeps `tfwalk run` quick to start.
  splitting: true,
  format: "esm",
  platform: "node",
  // libsql is native, and so the one package that is installed beside dist. pg does without its optional ones.
  external: ["libsql", "pg-native"],
  target: "node20",
  // Bun has a browser's `self`, by which workerpool would take a process for a web worker.
  define: {
    self: "undefined",
    SOURCE_HASH: JSON.stringify(sourceHash.slice(0, 8)),
    IS_EXECUTABLE: String(forExecutable),
  },
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
  // "module" is esbuild's own, which naming any other would drop. "bundle" makes @tfwalk/analysis import its WASM files.
  conditions: ["module", "bundle", ...(forExecutable ? ["executable"] : [])],
  loader: { ".wasm": "file" },
  assetNames: "[name]",
  plugins: [processAsGlobal, zodToItself, fdirAlone, stringWidthOnce, unicodeWhenNeeded],
  metafile: true,
  logLevel: "warning",
};
const scripts = forExecutable ? [] : await Promise.all(ENTRIES.map((entry) => buildScript(entry, options)));
const plugins = [...scripts.map(({ plugin }) => plugin), ...options.plugins];
const first = forExecutable ? undefined : await buildFirstFiles({ ...options, plugins });
const program = await build({
  ...options,
  entryPoints: {
    ...(first?.entryPoints ?? FIRST_FILES),
    ...(!forExecutable && { library: "services/library/src/index.ts" }),
    // A thread that tfwalk starts. It finds it beside itself, by name.
    "stages-worker": "services/server/src/stages/worker.ts",
  },
  plugins,
});
if (!forExecutable) {
  copyFileSync(`${root}services/library/generated.d.ts`, `${outdir}/library.d.ts`);
  writeSchemas(`${outdir}/schemas`);
}
await buildReportPage(outdir);
const serverPage = await buildServerPage(root, `${outdir}/page`);

// The page is built by its own package, and here once more only to learn what is in it.
const page = await build({
  absWorkingDir: root,
  entryPoints: ["packages/web/report/main.tsx", "packages/web/report/style.css"],
  outdir,
  bundle: true,
  write: false,
  metafile: true,
});
const metafiles = [program, first, ...scripts, page].flatMap((built) => built?.metafile ?? []);
writeFileSync(`${outdir}/THIRD_PARTY_NOTICES.txt`, noticesOf([...metafiles, serverPage], root));
