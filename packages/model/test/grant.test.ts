import { expect, it } from "vitest";
import { covers, knownWith, overlaps } from "../src/grant.ts";

it.each([
  ["pay/*", ["pay", "pay/", "pay/a/b"], ["payroll", "Pay/a", "a/pay/b", "", undefined]],
  ["pay*", ["pay", "payroll/a"], ["pa", undefined]],
  ["pay", ["pay"], ["pay/a", "payroll"]],
  ["/*", ["/a"], ["", undefined]],
  ["*", ["pay", "", undefined], []],
])("%s covers %j, and not %j", (pattern, inside, outside) => {
  expect([...inside, ...outside].filter((project) => covers([pattern], project))).toEqual(inside);
});

/** Every text of up to so many of these letters. */
const texts = (length) =>
  length === 0 ? [""] : ["", ...texts(length - 1).flatMap((text) => [`a${text}`, `b${text}`, `/${text}`])];
const PATTERNS = texts(3).flatMap((text) => (text ? [text, `${text}*`] : "*"));
const PROJECTS = texts(4);
const pairs = PATTERNS.flatMap((one) => PATTERNS.map((other) => [one, other]));
const inBoth = (pair) => PROJECTS.filter((project) => pair.every((pattern) => covers([pattern], project)));

it("finds that two patterns overlap exactly where some project has both", () => {
  expect(pairs.filter((pair) => overlaps(...pair) !== inBoth(pair).length > 0)).toEqual([]);
});

it("knows with a project exactly what all its tokens cover", () => {
  const wrong = pairs.filter((pair) => {
    const shared = inBoth(pair);
    if (shared.length === 0) return false;
    const known = knownWith(
      shared[0],
      [...pair, "other/*"].map((pattern) => ({ projects: [pattern] })),
    );
    return PROJECTS.filter((project) => covers(known, project)).join() !== shared.join();
  });
  expect(wrong).toEqual([]);
});

it("keeps a project that no token covers to itself, whatever it is called", () => {
  const known = (project) => knownWith(project, [{ projects: ["other/*"] }]);
  expect(["pay", "*", undefined].map(known)).toEqual([["pay"], [], []]);
  expect(knownWith("pay", [])).toEqual(["*"]);
});
