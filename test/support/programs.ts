import { describe, it } from "vitest";
import { findProgram, howToGet, type Program } from "./find-program.ts";

export { findProgram, type Program, program } from "./find-program.ts";

/** Without the programs, one test stands in for the rest: it skips, or fails where they are required. */
function gated(programs: Program[], title: string, define: () => void) {
  const missing = programs.filter((name) => !findProgram(name));
  if (missing.length === 0) return define();
  it(title, ({ skip, task }) => {
    if (process.env.TFWALK_TEST_REQUIRE_TOOLS) throw new Error(howToGet(missing));
    // For the line that skipped-reporter.ts prints.
    task.meta.missingPrograms = missing;
    skip();
  });
}

/** A suite that needs real programs. Name only those that all its tests use: gates can be nested. */
export const describeWith = (programs: Program[], title: string, body: () => void) =>
  gated(programs, title, () => describe(title, body));

/** One test that needs more than the rest of its suite. */
export const itWith = (programs: Program[], title: string, ...rest) => gated(programs, title, () => it(title, ...rest));
