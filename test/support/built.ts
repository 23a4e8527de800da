// The tfwalk that the suites and benchmarks start.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const tfwalkScript = fileURLToPath(new URL("../../dist/tfwalk.js", import.meta.url));
/** With `TFWALK_BIN`, they test that executable instead of the package. */
export const executable = process.env.TFWALK_BIN && path.resolve(process.env.TFWALK_BIN);
export const tfwalkCommand = executable ? [executable] : [process.execPath, tfwalkScript];

/** The variables that make tfwalk's runtime load a CommonJS file first, in each thread. */
export function preloading(file) {
  if (!executable) return { NODE_OPTIONS: `--require ${file}` };
  // Bun gives a thread only the files that its own options name.
  const inEachThread = `const threads = require("node:worker_threads");
    threads.Worker = class extends threads.Worker {
      constructor(url, options) { super(url, { ...options, preload: [${JSON.stringify(file)}] }); }
    };
    require(${JSON.stringify(file)});`;
  writeFileSync(`${file}.first.cjs`, inEachThread);
  return { BUN_OPTIONS: `--preload ${file}.first.cjs` };
}
