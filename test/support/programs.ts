import { describe, it } from "vitest";
import { findProgram, howToGet, type Program } from "./find-program.ts";

export { findProgram, type Program, program, toolsDirectory } from "./find-program.ts";

/** A suite that needs real programs. Without them it skips and says so, or fails where they are required. */
export function describeWith(programs: Program[], title: string, body: () => void) {
  const missing = programs.filter((name) => !findProgram(name));
  if (missing.length === 0) return describe(title, body);
  if (process.env.TFWALK_TEST_REQUIRE_TOOLS) {
    return it(title, () => {
      throw new Error(howToGet(missing));
    });
  }
  process.stderr.write(`SKIPPED "${title}": ${howToGet(missing)}\n`);
  return it.skip(title);
}
