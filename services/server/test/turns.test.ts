import { expect, it } from "vitest";
import { nextTurn } from "../src/stages/turns.ts";

const runsOf = (sender, count, bytes) =>
  Array.from({ length: count }, (_, index) => ({
    runId: `${sender} ${bytes} ${index}`,
    sender,
    from: 7,
    to: 7 + bytes,
  }));
const bytesOf = (ranges) => ranges.reduce((sum, { from, to }) => sum + to - from, 0);

it.each([
  ["one large run", runsOf("flood", 1, 2 ** 30)],
  ["many small runs", runsOf("flood", 20_000, 500)],
])("reads all of another team's live runs in each short turn, beside a backlog of %s", (_, backlog) => {
  const live = runsOf("other", 200, 2000);
  const turn = nextTurn([...backlog, ...live]);
  expect(turn.filter(({ sender }) => sender === "other")).toEqual(live);
  expect(bytesOf(turn.filter(({ sender }) => sender === "flood"))).toBe(2 ** 19);
});

it("reads a team's own live runs before its backlog, and nothing of a run that has caught up", () => {
  const live = runsOf("team", 10, 2000);
  const turn = nextTurn([...runsOf("team", 5, 2 ** 25), ...runsOf("team", 3, 0), ...live]);
  expect(turn.slice(0, -1)).toEqual(live);
  expect(bytesOf(turn)).toBe(2 ** 20);
});
