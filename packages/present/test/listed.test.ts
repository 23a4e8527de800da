import { expect, it } from "vitest";
import { Listed } from "../src/summary/tally.ts";

it("says a repeated text once, and counts what it has no room for", () => {
  const listed = new Listed();
  for (const text of "abacdae") listed.add(text);
  expect(listed.lines).toEqual(["a (3 times)", "b", "c", "and 2 more"]);
});
