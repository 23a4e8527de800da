import type { PageRun, PageSpan, SpanIndex } from "@tfwalk/present/page/page-types";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Move, Parameters } from "./address.ts";
import { Charts } from "./charts.tsx";
import { Details } from "./details.tsx";
import { useGestures } from "./gestures.ts";
import { actOnKey } from "./keys.ts";
import { type OutlineRow, useOutline } from "./outline.ts";
import { usePlace } from "./place.ts";
import { Rows, useWindow } from "./rows.tsx";
import { bestMatch, matchesOf } from "./search.ts";
import { findSpan, keyOf, nameIn } from "./span-key.ts";
import { Steady } from "./steady.tsx";
import { around, timeAxis, ZOOM_STEP } from "./time-axis.ts";
import { Legend, Toolbar } from "./toolbar.tsx";

interface WaterfallProps {
  run: PageRun;
  /** Where the reader was last sent, from outside the waterfall. */
  visit: Parameters;
  /** A button sent them, and not a link. */
  takesFocus: boolean;
  /** Selected where the visit names no span. */
  leading: SpanIndex;
  onMove(place: Parameters, move: Move): void;
  reveal(span: PageSpan): void;
}

export function Waterfall({ run, visit, takesFocus, leading, onMove, reveal }: WaterfallProps) {
  const [place, setPlace] = usePlace(visit);
  const { span: key, q = "", critical, minor } = place;
  const matches = useMemo(() => matchesOf(run, q, critical === "1"), [run, q, critical]);
  const earlier = useRef<PageSpan | undefined>(undefined);
  const selected = useMemo(
    () => (key ? findSpan(run, key, earlier.current) : q.trim() ? bestMatch(run, matches ?? [], q) : leading),
    [run, key, matches],
  );
  const span = run.spans[selected ?? -1];
  const spanKey = span && keyOf(span);
  earlier.current = span;
  // Each of these is a reason to unfold the way to the selected span, and to scroll to it.
  const occasion = useMemo(() => ({}), [visit, q, critical, minor, !span, !key || key === spanKey]);
  const { rows, fold } = useOutline(run, place, matches, selected, occasion);
  const view = useWindow(rows, run.spans);
  const frame = useRef<HTMLDivElement>(null);
  const at = useMemo(() => rows.findIndex(({ index }) => index === selected), [rows, selected]);

  // The handlers may be older than the place, since what they draw is kept while it stays the same.
  const latest = useRef(place);
  latest.current = place;
  function move(changes: Parameters, how: Move): void {
    latest.current = { ...latest.current, ...changes };
    setPlace(latest.current);
    onMove(latest.current, how);
  }
  const axis = useMemo(
    () => timeAxis(run, place, view.width, (stretch) => move(stretch, "zooming")),
    [run, visit, place.from, place.to, view.width],
  );
  const charts = useMemo(() => <Charts run={run} axis={axis} />, [axis]);

  // The frame fits the screen, so with it the selected row and its details are both in sight.
  const showFrame = () => frame.current?.scrollIntoView({ block: "nearest" });
  const focusRows = () => view.ref.current?.focus({ preventScroll: true });
  // A bare name, or the first finding, would mean another span as a live run goes on. The state of the run that was at
  // hand when a link was followed may be older than the link.
  const runAtVisit = useMemo(() => run, [visit]);
  useLayoutEffect(() => {
    const mayBeOld = key && run === runAtVisit && run.result === "running";
    if (spanKey && spanKey !== key && !mayBeOld) setPlace({ ...place, span: spanKey });
  });
  useLayoutEffect(() => view.scrollToRow(Math.max(0, at)), [occasion]);
  useLayoutEffect(() => {
    if (visit.span || visit.q) showFrame();
    if (!visit.span || !takesFocus || selected === undefined) return;
    fold(selected, true);
    focusRows();
  }, [visit]);

  function search(query: string): void {
    move(query.trim() ? { q: query, span: undefined, from: undefined, to: undefined } : { q: query }, "typing");
    showFrame();
  }
  function moveTo(wanted: number): void {
    const within = Math.max(0, Math.min(rows.length - 1, wanted));
    if (!rows[within]) return;
    move({ span: keyOf(rows[within].span) }, "stepping");
    view.scrollToRow(within);
    showFrame();
  }
  function onClick(row: OutlineRow, { target, detail }: MouseEvent) {
    const onTwisty = (target as Element).closest(".twisty");
    // The first of the two clicks may have scrolled another row under the pointer.
    if (detail === 2 && span && !onTwisty) return axis.show(around([span]));
    move({ span: keyOf(row.span) }, "jump");
    view.scrollToRow(rows.indexOf(row));
    if (onTwisty) fold(row.index, !row.expanded);
    const { top = 0 } = frame.current?.querySelector("#details")?.getBoundingClientRect() ?? {};
    if (top < 0 || top > innerHeight * 0.7) showFrame();
  }
  const zoomBy = (factor: number) => axis.zoomBy(factor, span ? (span.start + span.end) / 2 : -1);
  /** A run or a walk in view would make this the whole of it, so only rows that are not open count. */
  function fitRows(): void {
    const inView = rows.slice(view.first, view.end).filter((row) => !row.expanded || row.span.look !== "structure");
    axis.show(around(inView.map((row) => row.span)));
  }
  const controls = { rows, place: at, rowsInView: view.end - view.first - 1, axis, moveTo, fold, zoomBy, fitRows };

  return (
    <section id="timeline" aria-label="Waterfall">
      <div id="frame" ref={frame}>
        <Toolbar
          place={place}
          spans={run.spans.length}
          matches={matches?.size}
          onSearch={search}
          onTick={(changes) => move(changes, "jump")}
          onLeave={focusRows}
        >
          <button type="button" aria-label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)}>
            −
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)}>
            +
          </button>
          <button type="button" onClick={fitRows}>
            Fit rows
          </button>
          <button type="button" onClick={axis.reset}>
            Whole run
          </button>
        </Toolbar>
        <div id="chart">
          {charts}
          <div
            id="rows"
            ref={view.ref}
            role="tree"
            tabIndex={0}
            aria-label="Spans"
            aria-describedby="keys"
            aria-activedescendant={at >= view.first && at < view.end ? `span-${selected}` : undefined}
            onScroll={view.measure}
            onKeyDown={(event) => actOnKey(event, controls)}
            {...useGestures(axis)}
          >
            <Rows rows={rows} first={view.first} end={view.end} selected={selected} axis={axis} onClick={onClick} />
          </div>
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
        <section id="details" key={spanKey} aria-label="Selected span" tabIndex={0}>
          <Steady>{span && <Details run={run} span={span} reveal={reveal} />}</Steady>
          {!span && key && (
            <p class="warning" role="status">
              This run has no span <code>{key}</code>
              {run.result === "running" ? " so far. " : ". "}
              <button type="button" class="link" onClick={() => search(nameIn(key))}>
                Search for its name
              </button>
            </p>
          )}
          {!span && !key && <p>No span matches the search.</p>}
        </section>
      </div>
      <Legend run={run} />
    </section>
  );
}
