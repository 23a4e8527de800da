// Only the rows in view exist, so the cost of a frame does not grow with the run.
import { type Selection, select } from "d3-selection";
import type { PageSpan, SpanIndex } from "../src/format/page-types.ts";
import { duration } from "../src/format/phrase.ts";
import type { OutlineRow } from "./outline.ts";
import type { Scale } from "./time-axis.ts";
import { element } from "./words.ts";

export const ROW_HEIGHT = 22;
const OVERSCAN = 6;
const INDENT = 12;
const LABEL_WIDTH = 62;

export interface Frame {
  rows: OutlineRow[];
  selected: SpanIndex;
  scale: Scale;
  width: number;
  /** A new array whenever the scale changes. */
  ticks: number[];
}

function createRow(enter: Selection<HTMLDivElement, OutlineRow, HTMLElement, unknown>) {
  enter.attr("role", "treeitem").attr("id", (row) => `span-${row.index}`);
  const label = enter
    .append("div")
    .attr("class", "label")
    .attr("title", (row) => row.span.name);
  label.append("span").attr("class", "twisty").attr("aria-hidden", true);
  label
    .append("span")
    .attr("class", "name")
    .append("bdi")
    .attr("dir", "ltr")
    .text((row) => row.span.name);
  const lane = enter.append("svg");
  lane.append("path").attr("class", "grid");
  lane.append("line").attr("class", "wait").attr("y1", 11).attr("y2", 11);
  lane.append("rect").attr("class", "work").attr("y", 4).attr("height", 14).attr("rx", 2);
  lane.append("path").attr("class", "throttling");
  lane
    .append("text")
    .attr("y", 15)
    .text(({ span }) => (span.skipped ? "skipped" : duration(span.end - span.start)));
  return enter;
}

const classesOf = ({ span, context }: OutlineRow): string =>
  [
    "row",
    span.look,
    span.critical && "critical",
    (span.error !== undefined || span.unfinished) && "failed",
    context && "context",
  ]
    .filter(Boolean)
    .join(" ");

function drawBar(row: HTMLElement, span: PageSpan, { scale, width }: Frame): void {
  // Far past the edge, a browser loses precision and spends time on dashes that nobody sees.
  const x = (ms: number) => Math.max(-10, Math.min(width + 10, scale(ms)));
  const [waitX, startX] = [x(span.start - (span.queued ?? 0)), x(span.start)];
  const endX = Math.max(x(span.end), startX + 1.5);
  const lane = select(row);
  lane.select(".wait").attr("x1", waitX).attr("x2", startX);
  lane
    .select(".work")
    .attr("x", startX)
    .attr("width", endX - startX);
  const throttling = span.throttled?.map(
    ([from, to]) => `M${x(from)},4h${Math.max(1.5, x(to) - x(from))}v14H${x(from)}z`,
  );
  lane.select(".throttling").attr("d", throttling?.join("") ?? null);

  const fitsAfter = endX + LABEL_WIDTH < width;
  const inside = !fitsAfter && Math.min(endX, width) - startX > LABEL_WIDTH;
  lane
    .select("text")
    .attr("x", fitsAfter ? endX + 5 : (inside ? Math.min(endX, width) : waitX < LABEL_WIDTH ? startX : waitX) - 5)
    .attr("text-anchor", fitsAfter ? "start" : "end")
    .attr("visibility", endX < 0 || startX > width ? "hidden" : null)
    .classed("inside", inside);
}

const drawnFor = new WeakMap<HTMLElement, Frame["ticks"]>();

export function drawRows(frame: Frame): void {
  const { rows, selected, scale, ticks } = frame;
  const sheet = select(element("sheet")).style("height", `${rows.length * ROW_HEIGHT}px`);
  const { scrollTop, clientHeight } = element("rows");
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - OVERSCAN);
  const inView = rows.slice(first, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + OVERSCAN);
  const drawn = sheet
    .selectAll<HTMLDivElement, OutlineRow>(".row")
    .data(inView, (row) => row.index)
    .join((enter) => createRow(enter.append("div")))
    .attr("class", classesOf)
    .attr("aria-level", (row) => row.depth + 1)
    .attr("aria-expanded", (row) => row.expanded ?? null)
    .attr("aria-selected", (row) => row.index === selected)
    .style("top", (_, place) => `${(first + place) * ROW_HEIGHT}px`);
  // Scrolling changes no bar, and to set one again would have it painted again.
  const stale = drawn.filter((_, place, nodes) => drawnFor.get(nodes[place] as HTMLElement) !== ticks);
  stale.each((row, place, nodes) => {
    drawnFor.set(nodes[place] as HTMLElement, ticks);
    drawBar(nodes[place] as HTMLElement, row.span, frame);
  });
  drawn.select(".label").style("padding-left", (row) => `${4 + row.depth * INDENT}px`);
  stale.select(".grid").attr("d", ticks.map((ms) => `M${scale(ms)},0v${ROW_HEIGHT}`).join(""));
  select("#rows").attr(
    "aria-activedescendant",
    inView.some((row) => row.index === selected) ? `span-${selected}` : null,
  );
}

/** The place among the rows of the one under the pointer. */
export const placeAt = (event: MouseEvent): number =>
  Math.floor((event.clientY - element("sheet").getBoundingClientRect().top) / ROW_HEIGHT);

export function scrollToRow(place: number, centre: boolean): void {
  const view = element("rows");
  const top = place * ROW_HEIGHT;
  const nearest = Math.min(top, Math.max(view.scrollTop, top + ROW_HEIGHT - view.clientHeight));
  view.scrollTop = centre ? top - view.clientHeight / 3 : nearest;
}
