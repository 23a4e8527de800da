import type { CountsOverTime, PageRun, PageStrip } from "@tfwalk/present/page/page-types";
import { bisector, max, range } from "d3-array";
import { scaleLinear } from "d3-scale";
import { area, curveStepAfter } from "d3-shape";
import { useState } from "preact/hooks";
import prettyMs from "pretty-ms";
import { CLICK_PIXELS } from "./gestures.ts";
import type { TimeAxis } from "./time-axis.ts";

/** Above each strip. */
const GAP = 8;
const after = bisector((point: CountsOverTime[number]) => point[0]).right;

/** The mean of a series under each pixel, so that drawing costs no more for a long run than for a short one. */
function byPixel(series: CountsOverTime, { scale, width }: TimeAxis): number[] {
  return range(width).map((x) => {
    const [from, to] = [scale.invert(x), scale.invert(x + 1)];
    let index = after(series, from);
    let [at, count, total] = [from, series[index - 1]?.[1] ?? 0, 0];
    for (let point = series[index]; point && point[0] < to; point = series[++index]) {
      total += count * (point[0] - at);
      [at, count] = point;
    }
    return (total + count * (to - at)) / (to - from);
  });
}

interface LaneProps {
  id: string;
  chartId: string;
  title: string;
  /** By their classes, from the top. */
  strips: Record<string, PageStrip>;
  /** Of one strip. */
  height: number;
  axis: TimeAxis;
}

/** Two charts over the waterfall's time, one above the other. Dragging across them zooms. */
function Lane({ id, chartId, title, strips, height, axis }: LaneProps) {
  const [[fromX, toX] = [], setDrag] = useState<[number, number]>();
  const [left, right] =
    fromX === undefined || toX === undefined ? [0, 0] : [Math.min(fromX, toX), Math.max(fromX, toX)];
  return (
    <div id={id} class="lane">
      <div>
        {Object.entries(strips).map(([name, { label }]) => (
          <p key={name} id={`${name}-label`}>
            {label}
          </p>
        ))}
      </div>
      <svg
        id={chartId}
        role="img"
        aria-label={title}
        onPointerDown={({ currentTarget, pointerId, offsetX }) => {
          currentTarget.setPointerCapture(pointerId);
          setDrag([offsetX, offsetX]);
        }}
        onPointerMove={({ offsetX }) => fromX !== undefined && setDrag([fromX, offsetX])}
        onPointerUp={() =>
          right - left > CLICK_PIXELS && axis.show([axis.scale.invert(left), axis.scale.invert(right)])
        }
        onLostPointerCapture={() => setDrag(undefined)}
      >
        <title>Drag across to zoom</title>
        {Object.entries(strips).map(([name, { series, marked, most, limit }], at) => {
          const y = scaleLinear([0, most], [(at + 1) * height, at * height + GAP]).clamp(true);
          const shape = area<number>((_, x) => x, y(0), y).curve(curveStepAfter);
          return (
            <g key={name}>
              <path class={name} d={shape(byPixel(series, axis)) ?? ""} />
              {marked && <path class="bound" d={shape(byPixel(marked, axis)) ?? ""} />}
              {limit !== undefined && <path class="limit" d={`M0,${y(limit) - 0.5}H${axis.width}`} />}
            </g>
          );
        })}
        <rect class="dragged" x={left} width={right - left} height="100%" />
      </svg>
    </div>
  );
}

const tickText = (ms: number): string =>
  ms < 0.5 ? "0" : prettyMs(ms, { secondsDecimalDigits: 3 }).replace(/(\.\d*?)0+s/, "$1s");

/** Slots in use and resources queued for one, the ruler, and for a wrapped run its processor and memory. */
export function Charts({ run: { working, queued, parallelism, usage }, axis }: { run: PageRun; axis: TimeAxis }) {
  const [slots, mostQueued] = [Math.max(1, parallelism), max(queued, ([, count]) => count) ?? 0];
  const queuedLabel = mostQueued > 0 ? `Queued for a slot, up to ${mostQueued.toLocaleString("en")}` : "Nothing queued";
  const load = {
    working: { label: `Slots in use, of ${parallelism}`, series: working, most: slots, limit: slots },
    queued: { label: queuedLabel, series: queued, most: Math.max(1, mostQueued) },
  };
  return (
    <>
      <Lane
        id="load"
        chartId="slots"
        title="Slots in use, and resources queued, over time"
        strips={load}
        height={42}
        axis={axis}
      />
      <div id="ruler" class="lane">
        <span />
        <svg id="axis" aria-hidden="true">
          <path d={axis.ticks.map((ms) => `M${axis.scale(ms)},18v4`).join("")} />
          {axis.ticks.map((ms, at) => {
            const [text, x] = [tickText(ms), axis.scale(ms)];
            // A label at an edge moves in, or it would be cut to another figure.
            const half = text.length * 3.4;
            return (
              <text key={at} x={Math.max(half, Math.min(x, axis.width - half))} y="15">
                {text}
              </text>
            );
          })}
        </svg>
      </div>
      {usage?.charts && (
        <Lane
          id="machine"
          chartId="usage-chart"
          title="Processor and memory in use over time"
          strips={usage.charts}
          height={34}
          axis={axis}
        />
      )}
    </>
  );
}
