import type { SpanIndex } from "@tfwalk/present/page/page-types";
import type { OutlineRow } from "./outline.ts";
import { around, type TimeAxis, ZOOM_STEP } from "./time-axis.ts";

const PAN_STEP = 0.2;

/** What the keys act on. */
interface Controls {
  rows: OutlineRow[];
  /** That of the selected row, or -1. */
  place: number;
  rowsInView: number;
  axis: TimeAxis;
  moveTo(place: number): void;
  fold(index: SpanIndex, open: boolean): void;
  zoomBy(factor: number): void;
  fitRows(): void;
}

export function actOnKey(event: KeyboardEvent, controls: Controls): void {
  const { rows, place, rowsInView, axis, moveTo, fold, zoomBy, fitRows } = controls;
  const row = rows[place];
  const actions: Record<string, () => void> = {
    ArrowDown: () => moveTo(place + 1),
    ArrowUp: () => moveTo(place - 1),
    PageDown: () => moveTo(place + rowsInView - 1),
    PageUp: () => moveTo(place - rowsInView + 1),
    Home: () => moveTo(0),
    End: () => moveTo(rows.length),
    ArrowRight: () => (row?.expanded === false ? fold(row.index, true) : row?.expanded && moveTo(place + 1)),
    ArrowLeft: () =>
      row?.expanded ? fold(row.index, false) : moveTo(rows.findIndex((each) => each.index === row?.holder)),
    "Shift+ArrowRight": () => axis.pan(PAN_STEP * axis.width),
    "Shift+ArrowLeft": () => axis.pan(-PAN_STEP * axis.width),
    Enter: () => row && axis.show(around([row.span])),
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    f: fitRows,
    "0": () => axis.reset(),
  };
  const action = (event.shiftKey && actions[`Shift+${event.key}`]) || actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
