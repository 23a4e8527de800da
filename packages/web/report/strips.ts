import type { CountsOverTime, PageStrip } from "@tfwalk/present/page/page-types";
import { bisector, range } from "d3-array";
import { brushX, type D3BrushEvent } from "d3-brush";
import { scaleLinear } from "d3-scale";
import { select } from "d3-selection";
import { area, curveStepAfter } from "d3-shape";
import type { Scale, TimeAxis } from "./time-axis.ts";

interface Area extends Pick<PageStrip, "series" | "most" | "limit"> {
  /** Its class. */
  name: string;
  strip: 0 | 1;
}

/** Above each strip. */
const GAP = 8;
const after = bisector((point: CountsOverTime[number]) => point[0]).right;

/** The mean of a series under each pixel, so that drawing costs no more for a long run than for a short one. */
function byPixel(series: CountsOverTime, scale: Scale, width: number): number[] {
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

/** Two charts over the waterfall's time, one above the other. Dragging across them zooms. */
export class Strips {
  readonly #svg;
  readonly #shapes;
  readonly #brushLayer;
  readonly #brush = brushX();
  readonly #axis: TimeAxis;
  readonly #height: number;

  /** `height` is that of one strip. */
  constructor(id: string, height: number, axis: TimeAxis) {
    [this.#axis, this.#height] = [axis, height];
    this.#svg = select<SVGSVGElement, unknown>(`#${id}`);
    this.#shapes = this.#svg.append("g");
    this.#brushLayer = this.#svg.append("g");
    this.#svg.append("title").text("Drag across to zoom");
    this.#brush.on("end", ({ selection }: D3BrushEvent<unknown>) => {
      if (!selection) return;
      const [from = 0, to = 0] = (selection as number[]).map(axis.scale.invert);
      this.#brushLayer.call(this.#brush.clear);
      axis.show(from, to);
    });
  }

  fit(): void {
    this.#brushLayer.call(
      this.#brush.extent([
        [0, 0],
        [this.#axis.width, 2 * this.#height],
      ]),
    );
  }

  draw(areas: Area[]): void {
    const { scale, width } = this.#axis;
    const yOf = ({ strip, most }: Area) =>
      scaleLinear([0, most], [(strip + 1) * this.#height, strip * this.#height + GAP]).clamp(true);
    this.#shapes
      .selectAll("path")
      .data(areas)
      .join("path")
      .attr("class", ({ name }) => name)
      .attr("d", (each) => {
        const y = yOf(each);
        const shape = area<number>(
          (_, x) => x,
          y(0),
          (value) => y(value),
        ).curve(curveStepAfter);
        return shape(byPixel(each.series, scale, width));
      });
    const limitY = (each: Area) => yOf(each)(each.limit ?? 0) - 0.5;
    this.#shapes
      .selectAll("line")
      .data(areas.filter(({ limit }) => limit !== undefined))
      .join("line")
      .attr("class", "limit")
      .attr("x2", width)
      .attr("y1", limitY)
      .attr("y2", limitY);
  }
}
