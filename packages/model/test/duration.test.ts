import { expect, it } from "vitest";
import { formatDuration, formatElapsed } from "../src/index.ts";

it.each([
  [0, "0ms", "0s"],
  [999.4, "999ms", "0s"],
  [999.6, "1s", "0s"],
  [8250, "8.3s", "8s"],
  [59_960, "1m", "59s"],
  [65_700, "1m 6s", "1m 5s"],
  [3_605_000, "1h 5s", "1h 5s"],
  [90_060_000, "1d 1h 1m", "1d 1h 1m"],
])("words %d ms as %s, and as %s while it counts up", (ms, duration, elapsed) => {
  expect([formatDuration(ms), formatElapsed(ms)]).toEqual([duration, elapsed]);
});
