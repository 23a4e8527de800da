// Only the rows in view exist, so the cost of a frame does not grow with the run.
import type { SpanIndex } from "@tfwalk/present/page/page-types";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Bar } from "./bar.tsx";
import type { OutlineRow } from "./outline.ts";
import { keyOf } from "./span-key.ts";
import type { TimeAxis } from "./time-axis.ts";

const OVERSCAN = 6;

/** On a narrow screen a name has a line of its own. */
const rowHeight = (view: Element): number => Number.parseFloat(getComputedStyle(view).getPropertyValue("--row"));

/** For the element that scrolls: the first row in it, the one after the last, and the width of a lane. */
export function useWindow(rows: OutlineRow[], spans: unknown) {
  const ref = useRef<HTMLDivElement>(null);
  const [[first, end], setInView] = useState([0, 0] as [number, number]);
  const [width, setWidth] = useState(0);
  function measure(): void {
    const view = ref.current;
    if (!view) return;
    const [top, height] = [view.scrollTop, rowHeight(view)];
    setInView([Math.floor(top / height), Math.ceil((top + view.clientHeight) / height)]);
    setWidth(view.parentElement?.querySelector("#axis")?.clientWidth ?? 0);
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(ref.current as Element);
    return () => observer.disconnect();
  }, []);

  // Rows that a live run gains above must not push away the ones being read.
  const topSpan = useRef(rows[first]?.span);
  useLayoutEffect(() => {
    const [view, key] = [ref.current as HTMLElement, first > 0 && topSpan.current && keyOf(topSpan.current)];
    const nowAt = key ? rows.findIndex(({ span }) => keyOf(span) === key) : -1;
    if (nowAt >= 0 && nowAt !== first) view.scrollTop += (nowAt - first) * rowHeight(view);
    measure();
  }, [spans]);
  useLayoutEffect(() => {
    topSpan.current = rows[first]?.span;
  });

  /** A row that is far off comes to the upper third, with its neighbours around it. */
  function scrollToRow(place: number): void {
    const view = ref.current as HTMLElement;
    const [height, top] = [rowHeight(view), place * rowHeight(view)];
    const nearest = Math.min(top, Math.max(view.scrollTop, top + height - view.clientHeight));
    view.scrollTop = Math.abs(nearest - view.scrollTop) > 2 * height ? top - (view.clientHeight - height) / 3 : nearest;
    measure();
  }
  return { ref, first, end, width, measure, scrollToRow };
}

const classesOf = ({ span, context }: OutlineRow): string =>
  [
    "row",
    span.look,
    span.critical && "critical",
    span.open && "open",
    (span.error !== undefined || span.unfinished) && "failed",
    context && "context",
  ]
    .filter(Boolean)
    .join(" ");

interface RowsProps {
  rows: OutlineRow[];
  first: number;
  end: number;
  selected?: SpanIndex;
  axis: TimeAxis;
  onClick(row: OutlineRow, event: MouseEvent): void;
}

export function Rows({ rows, first, end, selected, axis, onClick }: RowsProps) {
  const from = Math.max(0, first - OVERSCAN);
  const grid = axis.ticks.map((ms) => `M${axis.scale(ms)},0v22`).join("");
  return (
    <div id="sheet" style={{ height: `calc(${rows.length} * var(--row))` }}>
      {rows.slice(from, end + OVERSCAN).map((row, at) => (
        // biome-ignore lint/a11y: the tree has the focus and takes the keys
        <div
          key={keyOf(row.span)}
          id={`span-${row.index}`}
          class={classesOf(row)}
          style={{ top: `calc(${from + at} * var(--row))` }}
          role="treeitem"
          aria-level={row.depth + 1}
          aria-expanded={row.expanded}
          aria-selected={row.index === selected}
          onClick={(event) => onClick(row, event)}
        >
          <div class="label" title={row.span.name} style={{ "--depth": row.depth }}>
            <span class="twisty" aria-hidden="true" />
            <span class="name">
              <bdi dir="ltr">{row.span.name}</bdi>
            </span>
          </div>
          {/* biome-ignore lint/a11y/noSvgWithoutTitle: it has its words in it */}
          <svg>
            <path class="grid" d={grid} />
            <Bar span={row.span} axis={axis} />
          </svg>
        </div>
      ))}
    </div>
  );
}
