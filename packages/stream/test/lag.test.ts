import { describe, expect, it } from "vitest";
import { LagTracker } from "../src/lag.ts";

const offsets = (partition) => new Map([[0, partition]]);

describe("LagTracker", () => {
  it("counts from what was handled, not from where the oldest open run began", () => {
    const lag = new LagTracker();
    lag.assign([0]);
    lag.polled(offsets({ low: 0n, high: 100n, committed: 10n, handled: 97n }));
    expect(lag.all).toEqual([{ partition: 0, records: 3, seconds: 0 }]);
  });

  it("goes on growing while a batch is stuck", () => {
    const lag = new LagTracker();
    lag.assign([0]);
    lag.moved(0, 5n, 6n, Date.now() - 90_000);
    lag.polled(offsets({ low: 0n, high: 50n }));
    expect(lag.all[0].records).toBe(45);
    expect(lag.all[0].seconds).toBeGreaterThanOrEqual(90);
  });

  it("counts once what retention deleted unread", () => {
    const lag = new LagTracker();
    const polled = offsets({ low: 30n, high: 50n, committed: 10n, handled: 22n });
    expect([lag.polled(polled), lag.polled(polled)]).toEqual([8, 0]);
  });

  it("does not count what was deleted before the group existed", () => {
    expect(new LagTracker().polled(offsets({ low: 30n, high: 50n }))).toBe(0);
  });
});
