// One span's bar, with the wait before it and the words beside it.

import { duration } from "@tfwalk/model/phrase";
import type { PageSpan } from "@tfwalk/present/page/page-types";
import { type TimeAxis, waitOf } from "./time-axis.ts";

const CHARACTER_WIDTH = 6.4;
const GAP = 5;

/** The words may stand at either end of the bar, so they name each part that they time. */
function wordsOf(span: PageSpan, waitShows: boolean): string {
  if (span.skipped) return "skipped";
  const work = `${duration(span.end - span.start)}${span.open ? " so far" : ""}`;
  return waitShows ? `${duration(waitOf(span))} ${span.paused ? "back-off" : "queued"} + ${work}` : work;
}

export function Bar({ span, axis: { scale, width } }: { span: PageSpan; axis: TimeAxis }) {
  // Far past the edge, a browser loses precision and spends time on dashes that nobody sees.
  const x = (ms: number) => Math.max(-10, Math.min(width + 10, scale(ms)));
  const [waitX, startX] = [x(span.start - waitOf(span)), x(span.start)];
  const endX = Math.max(x(span.end), startX + 1.5);
  const throttling = span.throttled?.map(
    ([from, to]) => `M${x(from)},4h${Math.max(1.5, x(to) - x(from))}v14H${x(from)}z`,
  );

  const words = wordsOf(span, startX - waitX >= 3 || waitOf(span) > Math.max(50, span.end - span.start));
  const room = words.length * CHARACTER_WIDTH + 2 * GAP;
  const after = endX + room < width;
  const inside = !after && Math.min(endX, width) - Math.max(0, startX) > room;
  const before = waitX > room ? waitX : Math.min(width, Math.max(room, startX));
  // Words cannot be read on the dashes, which therefore end where they begin.
  const waitEndX = after || inside || waitX > room ? startX : Math.max(waitX, Math.min(startX, before - room));
  return (
    <>
      <line class={span.paused ? "wait paused" : "wait"} x1={waitX} x2={waitEndX} y1="11" y2="11" />
      <rect class="work" x={startX} width={endX - startX} y="4" height="14" rx="2" />
      {throttling && <path class="throttling" d={throttling.join("")} />}
      <text
        class={inside ? "inside" : undefined}
        x={after ? endX + GAP : (inside ? Math.min(endX, width) : before) - GAP}
        y="15"
        text-anchor={after ? "start" : "end"}
        visibility={endX < 0 || waitX > width ? "hidden" : undefined}
      >
        {words}
      </text>
    </>
  );
}
