import { expect, it } from "vitest";
import { takeChildren } from "../src/walks/machine/children.ts";
import { startSampled } from "../src/walks/machine/state.ts";
import { startAssembly } from "../src/walks/state.ts";

/** Provisioners in the order of their ends, each a shell that runs a script. Gives the innermost span under each. */
function scriptsOf(...commands) {
  const assembly = startAssembly({ runId: "a".repeat(32), traceId: "a".repeat(32) });
  const children = commands.flatMap(([script, , launchedMs, endMs], at) => {
    const times = { startUs: launchedMs * 1000, end: { seenUs: endMs * 1000, goneUs: endMs * 1000, cpuMs: 0 } };
    return [
      { id: `sh${at}`, name: "sh", ...times },
      { id: `script${at}`, name: script, parent: `sh${at}`, ...times },
    ];
  });
  const vertices = commands.map(([, startMs, , endMs]) => ({
    step: {
      type: "step",
      name: "provisioner local-exec",
      startUs: startMs * 1000,
      endUs: endMs * 1000,
      attributes: {},
    },
  }));
  const working = new Set(vertices);
  Object.assign(assembly, { sampled: { ...startSampled(), children }, walk: { vertices: { working } } });
  const names = vertices.map((vertex) => {
    const spans = takeChildren(assembly, vertex.step);
    working.delete(vertex);
    return `${spans[0].name}${spans.at(-1).attributes["terraform.inferred"] ? "?" : ""}`;
  });
  expect(assembly.sampled.children).toEqual([]);
  return names;
}

it.each([
  ["began and ended together", ["a", 0, 10, 5000], ["b", 1, 12, 5000], ["a or b?", "a or b?"]],
  ["did so, with one slow to launch", ["a", 0, 400, 5000], ["b", 1, 12, 5000], ["a or b?", "a or b?"]],
  ["ended apart", ["a", 0, 12, 3000], ["b", 1, 10, 5000], ["a", "b"]],
  ["began one just after the other", ["a", 0, 10, 5000], ["b", 100, 110, 5000], ["a", "b"]],
  ["ran one script", ["a", 0, 10, 5000], ["a", 1, 12, 5000], ["a", "a"]],
])("names the scripts of provisioners that %s", (_, first, second, expected) => {
  expect(scriptsOf(first, second)).toEqual(expected);
});
