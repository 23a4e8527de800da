import { expect, it } from "vitest";
import { BusyTimes } from "../src/pauses.ts";

function pausesOf(runs) {
  const busy = new BusyTimes();
  for (const [from, to] of runs) busy.add(from * 1e6, to * 1e6);
  return busy.pauses.map((pause) => pause.map((us) => us / 1e6));
}

it("finds a pause only where no run was under way for a second, in whatever order the runs end", () => {
  expect(
    pausesOf([
      [1, 2],
      [6, 7],
      [0, 9],
      [9.5, 10],
      [22, 23],
    ]),
  ).toEqual([[10, 22]]);
});

it("keeps the hundred longest", () => {
  const pauses = pausesOf(Array.from({ length: 300 }, (_, at) => [at * at * 2, at * at * 2 + 0.5]));
  expect([pauses.length, pauses[0][1]]).toEqual([100, 200 * 200 * 2]);
});
