// Every flag of V8 that tfwalk sets. They hold for the whole process, so a command sets them and the library never does.
// Set one late: from then on, Node compiles anew each of its own modules that is loaded.
// `npm run bench -- flags` measures what they give.
import { setFlagsFromString } from "node:v8";

const LARGE_LOG_BYTES = 8 << 20;
const LESS_INLINING = ["--max-inlined-bytecode-size-cumulative=0", "--no-turbo-loop-peeling"];
/** Turbofan without its dearest passes, which compiles a function in a few milliseconds. */
const QUICK_TURBOFAN = ["--no-turbo-inlining", "--no-use-osr", "--no-turbo-loop-peeling", "--no-turbo-escape"];

/** V8 complains on standard error of a flag that it does not know, so each Node is given only its own. */
function cheapCompilerOf(nodeMajor: number): string[] {
  // From here on there is Maglev, which is such a compiler.
  if (nodeMajor >= 24) return ["--no-turbofan"];
  // Node 20 would also compile many functions that are hardly warm.
  return nodeMajor === 20 ? [...QUICK_TURBOFAN, "--interrupt-budget=300000"] : QUICK_TURBOFAN;
}

/** V8's best compiler works in threads of its own, on the cores that Terraform wants, and costs more than it saves. */
export function optimiseCheaply(): void {
  for (const flag of cheapCompilerOf(Number.parseInt(process.versions.node, 10))) setFlagsFromString(flag);
}

declare const Bun: { unsafe: { setJITPolicy(scale: number): void } } | undefined;

/**
 * The same for this thread of the executable, whose engine ignores V8's flags: a function must be so many times hotter
 * before it is compiled. That saves processor time and costs wall time, so it pays only beside Terraform.
 */
export function compileLater(): void {
  if (typeof Bun !== "undefined") Bun.unsafe.setJITPolicy(24);
}

/** In a second or two of work, V8's dearest compiling comes too late to pay. */
export function inlineLess(): void {
  for (const flag of LESS_INLINING) setFlagsFromString(flag);
}

/**
 * So it is while one log is read, where also what lived long in one walk dies young in the next. Only a large log gains
 * more than it costs to set a flag.
 */
export function tuneForLog(bytes: number): void {
  if (bytes < LARGE_LOG_BYTES) return;
  inlineLess();
  setFlagsFromString("--no-allocation-site-pretenuring");
}

/** V8 would let the heap grow to between two and four times what is live. A small one costs more collections. */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=40");
}
