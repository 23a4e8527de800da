// Builds the code whose bytecode the package keeps. packages/host/src/scripts.ts loads it, and says why.
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build, transform } from "esbuild";

/**
 * An `import()` of one of these gets the script. It has its own copy of each module that it uses, so its caller must
 * share no state with it, nor test its errors with `instanceof`. It cannot `await` outside a function.
 */
const ENTRIES = ["services/cli/src/quick-program.ts", "services/wrapper/src/tracer.ts"];

const asScript = async (text) =>
  (await transform(text, { format: "cjs", supported: { "dynamic-import": false } })).code;

/** Takes esbuild's options for the program, and gives the plugin by which the program uses the scripts. */
export async function buildScripts(options) {
  const root = options.absWorkingDir;
  // esbuild splits only modules, so each chunk becomes a script afterwards.
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: ENTRIES,
    entryNames: "[name]",
    outExtension: { ".js": ".cjs" },
    // Beside a direct `eval`, esbuild renames nothing, so web-tree-sitter's own `require` would hide the script's.
    define: { ...options.define, "import.meta.url": "importMetaUrl", eval: "globalThis.eval" },
    banner: {},
    write: false,
  });
  mkdirSync(options.outdir, { recursive: true });
  for (const { path: file, text, contents } of outputFiles)
    writeFileSync(file, file.endsWith(".cjs") ? await asScript(text) : contents);

  const plugin = {
    name: "cached-scripts",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\.\// }, ({ kind, resolveDir, path: name }) => {
        const entry = path.relative(root, path.join(resolveDir, name)).replaceAll(path.sep, "/");
        return kind === "dynamic-import" && ENTRIES.includes(entry) ? { path: entry, namespace: "script" } : undefined;
      });
      onLoad({ filter: /^/, namespace: "script" }, ({ path: entry }) => {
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
