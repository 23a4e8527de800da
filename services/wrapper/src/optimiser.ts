import { setFlagsFromString } from "node:v8";

/** Turbofan without its dearest passes, which compiles a function in a few milliseconds. */
const QUICK_TURBOFAN = ["--no-turbo-inlining", "--no-use-osr", "--no-turbo-loop-peeling", "--no-turbo-escape"];

/** V8 complains on standard error of a flag that it does not know, so each Node is given only its own. */
function flagsFor(nodeMajor: number): string[] {
  // From here on there is Maglev, which is such a compiler.
  if (nodeMajor >= 24) return ["--no-turbofan"];
  // Node 20 would also compile many functions that are hardly warm.
  return nodeMajor === 20 ? [...QUICK_TURBOFAN, "--interrupt-budget=300000"] : QUICK_TURBOFAN;
}

/**
 * V8's best compiler works in threads of its own, on the cores that Terraform wants, and costs more than it saves:
 * `npm run bench -- flags` measures that. Call it late: once a flag is set, Node compiles anew each of its own modules
 * that is loaded.
 */
export function optimiseCheaply(): void {
  for (const flag of flagsFor(Number.parseInt(process.versions.node, 10))) setFlagsFromString(flag);
}
