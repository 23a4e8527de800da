import { useRef } from "preact/hooks";
import type { TimeAxis } from "./time-axis.ts";

/** A press that moves less is a click. */
export const CLICK_PIXELS = 4;

/** Handlers for the rows: a drag or a swipe pans, and a pinch or Ctrl with the wheel zooms. */
export function useGestures(axis: TimeAxis) {
  const pressedAt = useRef(new Map<number, number>()).current;
  const momentAt = (rows: Element, x: number) =>
    axis.scale.invert(x - rows.getBoundingClientRect().left - rows.clientWidth + axis.width);
  return {
    onPointerDown({ pointerId, clientX, isPrimary }: PointerEvent): void {
      if (isPrimary) pressedAt.clear();
      pressedAt.set(pointerId, clientX);
    },
    onPointerUp: ({ pointerId }: PointerEvent) => pressedAt.delete(pointerId),
    onPointerMove({ pointerId, clientX, buttons, currentTarget }: PointerEvent): void {
      const [rows, lastX] = [currentTarget as Element, pressedAt.get(pointerId)];
      if (lastX === undefined || buttons !== 1) return;
      if (!rows.hasPointerCapture(pointerId) && Math.abs(clientX - lastX) < CLICK_PIXELS) return;
      // This also keeps the drag's end from being a click on a row.
      rows.setPointerCapture(pointerId);
      pressedAt.set(pointerId, clientX);
      const otherX = [...pressedAt].find(([id]) => id !== pointerId)?.[1];
      const apart = (x: number) => Math.max(20, Math.abs(x - (otherX ?? 0)));
      if (otherX === undefined) axis.pan(lastX - clientX);
      else axis.zoomBy(apart(clientX) / apart(lastX), momentAt(rows, otherX));
    },
    // The wheel alone scrolls the rows. A touchpad's pinch comes as a wheel with Ctrl.
    onWheel(event: WheelEvent): void {
      const { deltaX, deltaY, deltaMode, clientX, currentTarget } = event;
      const turn = Math.max(-60, Math.min(60, deltaY * (deltaMode ? 25 : 1)));
      if (event.ctrlKey || event.metaKey) axis.zoomBy(2 ** (-turn / 100), momentAt(currentTarget as Element, clientX));
      else if (Math.abs(deltaX) > Math.abs(deltaY)) axis.pan(deltaX);
      else return;
      event.preventDefault();
    },
  };
}
