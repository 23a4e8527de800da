import { sum } from "d3-array";
import fc from "fast-check";
import { expect, it } from "vitest";
import { startSampled } from "../src/walks/machine/state.ts";
import { usageAttributes, usageEvents } from "../src/walks/machine/usage.ts";

const ms = fc.integer({ min: 0, max: 3000 });

function figuresOf(samples, cores, run) {
  let atUs = 0;
  const points = samples.map(([durationMs, cpuMs, bound]) => {
    atUs += durationMs * 1000;
    return { atUs, durationMs, cpuMs, waitedMs: 0, boundMs: bound ? durationMs : 0 };
  });
  const totals = [{ name: "terraform", cpuMs: sum(points, (point) => point.cpuMs), peakMemoryBytes: 1 }];
  const sampled = { ...startSampled(), machine: { cores }, points, totals };
  const { "terraform.usage.cpu_ms": cpuMs, "terraform.usage.bound_ms": boundMs } = usageAttributes(sampled, run);
  return { cpuMs, boundMs, events: usageEvents(sampled, run) };
}

it("gives only figures that are possible in the run's length, whenever its process began and ended", () => {
  const samples = fc.array(fc.tuple(ms, ms, fc.boolean()), { maxLength: 8 });
  fc.assert(
    fc.property(samples, fc.constantFrom(0.5, 1, 4), ms, ms, (taken, cores, startMs, lengthMs) => {
      const run = { startUs: startMs * 1000, endUs: (startMs + lengthMs) * 1000 };
      const { cpuMs, boundMs, events } = figuresOf(taken, cores, run);
      expect(boundMs).toBeLessThanOrEqual(lengthMs);
      expect(cpuMs).toBeLessThanOrEqual(lengthMs * cores);
      for (const { name, timeUs, attributes } of events) {
        const durationMs = attributes["terraform.usage.duration_ms"];
        expect(attributes["terraform.usage.cpu_ms"]).toBeLessThanOrEqual(name === "usage" ? durationMs * cores : cpuMs);
        if (name === "usage") expect(timeUs - durationMs * 1000).toBeGreaterThanOrEqual(run.startUs);
      }
    }),
  );
});

it("keeps the processor time from before the first line, where the run has room for it", () => {
  expect(
    figuresOf(
      [
        [400, 380, true],
        [2000, 20, false],
      ],
      1,
      { startUs: 200_000, endUs: 2_400_000 },
    ),
  ).toMatchObject({ cpuMs: 400, boundMs: 200 });
});
