// The tfwalk that the suites and benchmarks start.
import path from "node:path";
import { fileURLToPath } from "node:url";

export const tfwalkScript = fileURLToPath(new URL("../../dist/tfwalk.js", import.meta.url));
/** With `TFWALK_BIN`, they test that executable instead of the package. */
export const executable = process.env.TFWALK_BIN && path.resolve(process.env.TFWALK_BIN);
export const tfwalkCommand = executable ? [executable] : [process.execPath, tfwalkScript];
