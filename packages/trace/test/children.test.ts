import { expect, it } from "vitest";
import { takeChildren } from "../src/walks/machine/children.ts";
import { startSampled } from "../src/walks/machine/state.ts";
import { startAssembly } from "../src/walks/state.ts";

/** Two provisioners that began together, each a shell that runs a script until this second. */
function marksOf(...commands) {
  const assembly = startAssembly({ runId: "a".repeat(32), traceId: "a".repeat(32) });
  const children = commands.flatMap(([script, seconds], at) => {
    const times = { startUs: 0, end: { seenUs: seconds * 1e6, goneUs: seconds * 1e6, cpuMs: 0 } };
    return [
      { id: `sh${at}`, name: "sh", ...times },
      { id: `script${at}`, name: script, parent: `sh${at}`, ...times },
    ];
  });
  assembly.sampled = { ...startSampled(), children };
  return commands.map(([, seconds]) => {
    const step = { type: "step", name: "provisioner local-exec", startUs: 0, endUs: seconds * 1e6, attributes: {} };
    return takeChildren(assembly, step).at(-1).attributes["terraform.inferred"] === true;
  });
}

it.each([
  ["unlike scripts that end together", ["a.sh", 5], ["b.sh", 5], true],
  ["unlike scripts that end apart", ["a.sh", 3], ["b.sh", 5], false],
  ["one script, twice", ["a.sh", 5], ["a.sh", 5], false],
])("marks the owners of %s as inferred or not", (_, first, second, inferred) => {
  expect(marksOf(first, second)).toEqual([inferred, inferred]);
});
