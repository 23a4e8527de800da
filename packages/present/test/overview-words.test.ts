import { expect, it } from "vitest";
import { periodBefore } from "../src/overview/words.ts";

const HOUR_MS = 3_600_000;

it.each([
  [12, 10, "The total is 20% more than the 10h of the period before."],
  [5, 10, "The total is 50% less than the 10h of the period before."],
  [999, 1000, "The total is about the same as the 1,000h of the period before."],
  [1, 0, "The period before has no runs."],
])("holds %ih against %ih", (total, before, sentence) => {
  expect(periodBefore({ totalMs: total * HOUR_MS, beforeMs: before * HOUR_MS })).toBe(sentence);
});
