// Builds the files with which a process or a wrapper's thread begins. Node loads modules one level of imports after
// another, so each of these is one file, with all that it needs to load a script or to guard a spool.
import path from "node:path";
import { build } from "esbuild";

export const FIRST_FILES = { tfwalk: "services/cli/src/main.ts", "run-worker": "services/wrapper/src/run-worker.ts" };
/** It starts beside every wrapped command. */
const GUARD = "@tfwalk/wrapper/spool/guard";

/** An `import` of Node's own module loads it at once, with all that it would load only on demand. */
const builtInsOnDemand = {
  name: "built-ins-on-demand",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ kind, path }) =>
      kind === "require-call" ? undefined : { path, namespace: "own" },
    );
    onLoad({ filter: /^/, namespace: "own" }, ({ path }) => ({ contents: `module.exports = require("${path}");` }));
  },
};

/** Takes esbuild's options for the program, and gives the entry points that the program must have for these files. */
export async function buildFirstFiles(options) {
  const main = path.join(options.absWorkingDir, FIRST_FILES.tfwalk);
  const entryPoints = {};
  const leftToProgram = {
    name: "left-to-program",
    setup({ onResolve }) {
      onResolve({ filter: /^/ }, ({ kind, importer, resolveDir, path: given }) => {
        if (kind !== "dynamic-import" || importer !== main || given === GUARD) return undefined;
        const name = given.replace(/^(@tfwalk|\.)\/|\.ts$/g, "").replaceAll("/", "-");
        entryPoints[name] = given.startsWith(".") ? path.join(resolveDir, given) : given;
        return { path: `./${name}.js`, external: true };
      });
    },
  };
  const plugins = [...options.plugins, builtInsOnDemand, leftToProgram];
  const { metafile } = await build({ ...options, entryPoints: FIRST_FILES, splitting: false, plugins });
  return { entryPoints, metafile };
}
