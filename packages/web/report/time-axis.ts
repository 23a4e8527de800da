// The stretch of the run that is in view, which the ruler, the charts and the rows all share.
import type { PageRun, PageSpan } from "@tfwalk/present/page/page-types";
import { max, min, range } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { Parameters } from "./address.ts";

type Stretch = [fromMs: number, toMs: number];
export type TimeAxis = ReturnType<typeof timeAxis>;

export const ZOOM_STEP = 2;
const MARGIN = 14;
const NARROWEST_MS = 2;
const PIXELS_PER_TICK = 110;
const CLOCK_STEPS_MS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400, 604_800].map(
  (seconds) => seconds * 1000,
);

/** About `count` round moments between two, as a clock counts them. */
export function clockTicks(fromMs: number, toMs: number, count: number): number[] {
  const wanted = (toMs - fromMs) / count;
  const step = wanted > 5000 ? CLOCK_STEPS_MS.find((each) => each >= wanted) : undefined;
  if (step) return range(Math.ceil(fromMs / step) * step, toMs, step);
  return scaleLinear([fromMs, toMs], [0, 1]).ticks(Math.min(count, toMs - fromMs));
}

export const waitOf = ({ queued = 0, paused = 0 }: PageSpan): number => queued + paused;

/** Some spans, with the waits before them and a margin. */
export function around(spans: PageSpan[]): Stretch {
  const [start = 0, end = Infinity] = [min(spans, (span) => span.start - waitOf(span)), max(spans, (span) => span.end)];
  return [start - (end - start) / 10, end + (end - start) / 10];
}

const endOf = (run: PageRun): number => Math.max(1, run.spans[0]?.end ?? 0);

function clamped(run: PageRun, [fromMs, toMs]: Stretch): Stretch {
  const lengthMs = Math.min(endOf(run), Math.max(NARROWEST_MS, toMs - fromMs));
  const startMs = Math.max(0, Math.min(fromMs, endOf(run) - lengthMs));
  return [startMs, startMs + lengthMs];
}

/** As an address has it. One that reaches the run's end has no `to`, and so grows with a live run. */
export function stretchWithin(run: PageRun, stretch: Stretch): Parameters {
  const [from, to] = clamped(run, stretch);
  // Finer than a pixel, or a slow drag would be rounded away.
  const text = (ms: number) => String(Number(ms.toFixed(to - from < 100 ? 4 : 2)));
  return { from: from > 0 ? text(from) : undefined, to: to < endOf(run) - 1e-3 ? text(to) : undefined };
}

/** `width` is that of a lane. */
export function timeAxis(run: PageRun, place: Parameters, width: number, onZoom: (stretch: Parameters) => void) {
  const asked: Stretch = [Number(place.from ?? 0), Number(place.to ?? endOf(run))];
  const [from, to] = clamped(run, asked[1] > asked[0] ? asked : [0, Infinity]);
  const scale = scaleLinear([from, to], [MARGIN, Math.max(2 * MARGIN, width - MARGIN)]);
  const show = (stretch: Stretch) => onZoom(stretchWithin(run, stretch));
  return {
    width,
    /** From milliseconds to pixels within a lane. */
    scale,
    ticks: clockTicks(from, to, Math.max(3, width / PIXELS_PER_TICK)),
    show,
    reset: () => show([0, Infinity]),
    pan: (pixels: number) => show(scale.range().map((x) => scale.invert(x + pixels)) as Stretch),
    /** Keeps `aboutMs` where it is, if it is in view. */
    zoomBy(wanted: number, aboutMs: number): void {
      const factor = Math.min(wanted, (to - from) / NARROWEST_MS);
      const centre = aboutMs >= from && aboutMs <= to ? aboutMs : (from + to) / 2;
      show([centre - (centre - from) / factor, centre + (to - centre) / factor]);
    },
  };
}
