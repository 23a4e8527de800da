import { expect, it } from "vitest";
import { findAwaited, findCriticalPath, pathVertexOf } from "../src/index.ts";

const vertex = (name, startUs, endUs, rest = {}) => ({
  name,
  startUs,
  endUs,
  line: 0,
  isStep: true,
  after: [],
  ...rest,
});
const EDGES = { after: ({ after }) => after, expander: ({ expander }) => expander };

/** The page follows a path back by `findAwaited`, so the two must agree. */
function pathOf(vertices) {
  const path = findCriticalPath(vertices, EDGES);
  const awaited = findAwaited(vertices, EDGES);
  expect(path.map((step) => awaited.get(step))).toEqual([undefined, ...path.slice(0, -1)]);
  return path.map(({ name }) => name);
}

it("goes back from the last to end through what each waited for longest, and looks through a variable", () => {
  const [quick, slow] = [vertex("quick", 0, 1), vertex("slow", 0, 5)];
  const variable = vertex("variable", 5, 5, { isStep: false, after: [quick, slow] });
  const last = vertex("last", 5, 9, { after: [variable] });
  expect(pathOf([quick, slow, variable, vertex("beside", 0, 8), last])).toEqual(["slow", "last"]);
});

it("takes the longer of two that end together", () => {
  expect(pathOf([vertex("short", 4, 5), vertex("long", 1, 5)])).toEqual(["long"]);
});

it("follows a chain of 50,000 locals without running out of stack", () => {
  const chain = [vertex("first", 0, 1)];
  for (let at = 0; at < 50_000; at++) chain.push(vertex("local", 1, 1, { isStep: false, after: [chain[at]] }));
  const path = findCriticalPath([...chain, vertex("last", 1, 2, { after: [chain.at(-1)] })], EDGES);
  expect(path.map(({ name }) => name)).toEqual(["first", "last"]);
});

it.each([
  ["resource", 1, false, true],
  ["other", 249_000, false, false],
  ["other", 250_000, false, true],
  ["other", 1e6, true, false],
  ["expand", 9e6, false, false],
])("a vertex of kind %s that took %d µs, with whole-second stamps %s, is a step: %s", (kind, endUs, coarse, isStep) => {
  expect(pathVertexOf({ startUs: 0, endUs, attributes: { "terraform.vertex.kind": kind } }, coarse).isStep).toBe(
    isStep,
  );
});
