import type { PageRun, PageSpan, SpanIndex } from "@tfwalk/present/page/page-types";
import type { Move, Parameters } from "./address.ts";
import { Charts } from "./charts.ts";
import { drawDetails } from "./details.ts";
import { actOnKey, ZOOM_STEP } from "./keys.ts";
import { Outline } from "./outline.ts";
import { drawRows, indexAt, indexesInView, scrollToRow } from "./rows.ts";
import { bestMatch } from "./search.ts";
import { findSpan, keyOf } from "./span-key.ts";
import { TimeAxis } from "./time-axis.ts";
import { Toolbar } from "./toolbar.ts";
import { element } from "./words.ts";

export class Waterfall {
  readonly #view = element("rows");
  readonly #toolbar = new Toolbar((move) => this.#onFilter(move));
  readonly #axis = new TimeAxis(
    () => this.#redrawSoon(true),
    () => this.#onMove("zooming"),
  );
  readonly #charts = new Charts(this.#axis);
  readonly #onMove: (move: Move) => void;
  #run!: PageRun;
  #outline!: Outline;
  #selected: SpanIndex = 0;
  #ticks?: number[];
  #frame = 0;

  constructor(onMove: (move: Move) => void) {
    this.#onMove = onMove;
    this.#view.addEventListener("scroll", () => this.#redrawSoon(false));
    this.#view.addEventListener("keydown", (event) => this.#onKey(event));
    this.#view.addEventListener("click", (event) => this.#onClick(event));
    // Dragging to pan swallows the press that would give it focus.
    this.#view.addEventListener("pointerdown", () => this.#view.focus({ preventScroll: true }));
    element("zoom-in").addEventListener("click", () => this.#zoomBy(ZOOM_STEP));
    element("zoom-out").addEventListener("click", () => this.#zoomBy(1 / ZOOM_STEP));
    element("zoom-rows").addEventListener("click", () => this.#fitRows());
    element("zoom-reset").addEventListener("click", () => this.#axis.reset());
    new ResizeObserver(() => {
      if (this.#view.clientWidth === 0) return;
      this.#axis.fit();
      this.#charts.fit();
    }).observe(this.#view);
  }

  get place(): Parameters {
    const { query, onlyCritical, showMinor } = this.#toolbar.filter;
    const [from, to] = this.#axis.stretch?.map((ms) => String(Number(ms.toFixed(2)))) ?? [];
    const [critical, minor] = [onlyCritical, showMinor].map((on) => (on ? "1" : undefined));
    return { span: keyOf(this.#span), q: query, critical, minor, from, to };
  }

  show(run: PageRun, { span, q = "", critical, minor, from, to }: Parameters, leading: SpanIndex): void {
    if (run !== this.#run) {
      this.#run = run;
      this.#outline = new Outline(run);
      this.#view.scrollTop = 0;
    }
    this.#toolbar.filter = { query: q, onlyCritical: critical === "1", showMinor: minor === "1" };
    this.#axis.setRun(run.spans[0]?.end ?? 0, Number(to) > Number(from) ? [Number(from), Number(to)] : undefined);
    const asked = span === undefined ? undefined : findSpan(run, span);
    this.#selected = asked ?? leading;
    this.#filter(asked === undefined);
  }

  /** A later state of the same run. */
  update(run: PageRun): void {
    const earlier = this.#run;
    const moved = (index: SpanIndex) => findSpan(run, keyOf(earlier.spans[index] as PageSpan));
    const [top = 0] = indexesInView();
    const topSpan = top > 0 ? this.#outline.rows[top]?.index : undefined;
    this.#run = run;
    this.#selected = moved(this.#selected) ?? 0;
    this.#outline = this.#outline.carriedTo(run, moved, this.#selected);
    this.#axis.setRun(run.spans[0]?.end ?? 0, this.#axis.stretch);
    this.#toolbar.count(run.spans.length, this.#outline.matches?.size);
    this.#select(this.#selected);
    this.#redraw();
    // Rows that came in above must not push away the ones being read.
    const nowAt = topSpan === undefined ? -1 : this.#outline.indexOf(moved(topSpan));
    if (nowAt >= 0 && nowAt !== top) scrollToRow(nowAt, "top");
  }

  /** Brings a span into view, whatever hid it. */
  reveal(key: string): void {
    this.#selected = findSpan(this.#run, key) ?? 0;
    const { onlyCritical, showMinor } = this.#toolbar.filter;
    const { critical = false, minor = false } = this.#span;
    this.#toolbar.filter = { query: "", onlyCritical: onlyCritical && critical, showMinor: showMinor || minor };
    this.#filter(false);
    this.#fold(this.#selected, true);
    scrollToRow(this.#outline.indexOf(this.#selected), "centre");
    this.#onMove("jump");
    this.#axis.showSpans([this.#span]);
    element("timeline").scrollIntoView({ block: "nearest" });
    this.#view.focus({ preventScroll: true });
  }

  get #span(): PageSpan {
    return this.#run.spans[this.#selected] as PageSpan;
  }

  #onFilter(move: Move): void {
    this.#filter(move === "typing");
    this.#onMove(move);
    if (move === "typing" && this.#toolbar.filter.query.trim()) this.#axis.reset();
  }

  /** The selection stays, unless `seek` lets a search that it does not match move it. */
  #filter(seek: boolean): void {
    const { filter } = this.#toolbar;
    const outline = this.#outline;
    outline.setFilter(filter, this.#selected);
    const { matches } = outline;
    const strayed = seek && filter.query.trim() && matches && !matches.has(this.#selected);
    this.#select((strayed ? bestMatch(this.#run, matches, filter.query) : undefined) ?? this.#selected);
    if (matches?.has(this.#selected) !== false || filter.query) outline.openAbove(this.#selected);
    this.#toolbar.count(this.#run.spans.length, matches?.size);
    this.#redraw();
    scrollToRow(Math.max(0, outline.indexOf(this.#selected)), "nearest");
  }

  #select(index: SpanIndex): void {
    this.#selected = index;
    drawDetails(this.#run, index, (other) => this.reveal(keyOf(other)));
    this.#redrawSoon(false);
  }

  #moveTo(place: number): void {
    const { rows } = this.#outline;
    const within = Math.max(0, Math.min(rows.length - 1, place));
    const row = rows[within];
    if (!row) return;
    this.#select(row.index);
    scrollToRow(within, "nearest");
    this.#onMove("stepping");
  }

  #fold(index: SpanIndex, open: boolean): void {
    this.#outline.setOpen(index, open);
    this.#redraw();
  }

  /** A run or a walk in view would make this the whole of it, so only rows that are not open count. */
  #fitRows(): void {
    const inView = this.#outline.rows.slice(...indexesInView());
    this.#axis.showSpans(inView.filter((row) => !row.expanded || row.span.look !== "structure").map((row) => row.span));
  }

  #zoomBy(factor: number): void {
    this.#axis.zoomBy(factor, (this.#span.start + this.#span.end) / 2);
  }

  #onClick(event: MouseEvent): void {
    const row = this.#outline.rows[indexAt(event)];
    if (!row) return;
    this.#select(row.index);
    this.#onMove("jump");
    if ((event.target as Element).closest(".twisty")) this.#fold(row.index, !row.expanded);
    else if (event.detail === 2) this.#axis.showSpans([row.span]);
  }

  #onKey(event: KeyboardEvent): void {
    const [first, end] = indexesInView();
    actOnKey(event, {
      rows: this.#outline.rows,
      place: this.#outline.indexOf(this.#selected),
      rowsInView: end - first - 1,
      axis: this.#axis,
      moveTo: (place) => this.#moveTo(place),
      fold: (index, open) => this.#fold(index, open),
      zoomBy: (factor) => this.#zoomBy(factor),
      fitRows: () => this.#fitRows(),
    });
  }

  #redrawSoon(timeChanged: boolean): void {
    if (timeChanged) this.#ticks = undefined;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#redraw();
    });
  }

  #redraw(): void {
    if (!this.#run) return;
    if (!this.#ticks) {
      this.#ticks = this.#axis.draw();
      this.#charts.draw(this.#run);
    }
    const { scale, width } = this.#axis;
    drawRows({ rows: this.#outline.rows, selected: this.#selected, scale, width, ticks: this.#ticks });
  }
}
