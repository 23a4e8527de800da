// Builds the code whose bytecode the package keeps. packages/host/src/scripts.ts loads it, and says why.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build, transform } from "esbuild";

/**
 * An `import()` of one of these gets the script. It has its own copy of each module that it uses, so its caller must
 * share no state with it, nor test its errors with `instanceof`. It cannot `await` outside a function.
 */
export const ENTRIES = ["services/cli/src/quick-program.ts", "services/wrapper/src/tracer.ts"];

/** How esbuild gives a script its exports. */
const EXPORTS_LINE = /^(module\.exports = )__toCommonJS\((\w+)\);$/m;

async function asScript(file, text, hasExports) {
  const { code } = await transform(text, { format: "cjs", supported: { "dynamic-import": false } });
  if (hasExports && !EXPORTS_LINE.test(code))
    throw new Error(`esbuild no longer writes the exports of ${file} as EXPORTS_LINE in cached-scripts.mjs expects.`);
  // Only for speed: esbuild would copy the exports, and put a second getter in each call from another chunk.
  return code.replace(EXPORTS_LINE, '$1Object.defineProperty($2, "__esModule", { value: true });');
}

/**
 * Takes esbuild's options for the program, and gives the plugin by which the program uses the script. Each is built by
 * itself, or what they share would be cut into many more files.
 */
export async function buildScript(entry, options) {
  const root = options.absWorkingDir;
  // esbuild splits only modules, so each chunk becomes a script afterwards.
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [entry],
    entryNames: "[name]",
    outExtension: { ".js": ".cjs" },
    // Beside a direct `eval`, esbuild renames nothing, so web-tree-sitter's own `require` would hide the script's.
    define: { ...options.define, "import.meta.url": "importMetaUrl", eval: "globalThis.eval" },
    banner: {},
    write: false,
  });
  mkdirSync(options.outdir, { recursive: true });
  for (const { path: file, text, contents } of outputFiles) {
    const { exports } = metafile.outputs[path.relative(root, file).replaceAll(path.sep, "/")];
    writeFileSync(file, file.endsWith(".cjs") ? await asScript(file, text, exports.length > 0) : contents);
  }

  const plugin = {
    name: "cached-scripts",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\.\// }, ({ kind, resolveDir, path: name }) => {
        const isEntry = kind === "dynamic-import" && path.join(resolveDir, name) === path.join(root, entry);
        return isEntry ? { path: entry, namespace: entry } : undefined;
      });
      onLoad({ filter: /^/, namespace: entry }, () => {
        const [file, { exports }] = Object.entries(metafile.outputs).find(([, { entryPoint }]) => entryPoint === entry);
        const contents = `import { KEEP_AFTER_MS, keepBytecode, loadScript } from "@tfwalk/host/scripts";
          process.once("exit", keepBytecode);
          export const { ${exports} } = loadScript("./${path.basename(file)}");
          setTimeout(keepBytecode, KEEP_AFTER_MS).unref();`;
        return { contents, resolveDir: root };
      });
    },
  };
  return { plugin, metafile };
}
