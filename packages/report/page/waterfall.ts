import { max, min } from "d3-array";
import { select } from "d3-selection";
import type { PageRun, PageSpan, SpanIndex } from "../src/format/page-types.ts";
import { counted } from "../src/format/phrase.ts";
import { drawDetails } from "./details.ts";
import { Outline } from "./outline.ts";
import { drawRows, placeAt, ROW_HEIGHT, scrollToRow } from "./rows.ts";
import { SlotsChart } from "./slots.ts";
import { TimeAxis } from "./time-axis.ts";
import { element } from "./words.ts";

const ZOOM_STEP = 2;
const PAN_STEP = 0.2;

export class Waterfall {
  readonly #view = element("rows");
  readonly #search = element("search") as HTMLInputElement;
  readonly #onlyCritical = element("only-critical") as HTMLInputElement;
  readonly #showMinor = element("show-minor") as HTMLInputElement;
  readonly #axis = new TimeAxis(() => this.#redrawSoon(true));
  readonly #slots = new SlotsChart(this.#axis);
  #run!: PageRun;
  #outline!: Outline;
  #selected: SpanIndex = 0;
  #ticks?: number[];
  #frame = 0;

  constructor() {
    this.#view.addEventListener("scroll", () => this.#redrawSoon(false));
    this.#view.addEventListener("keydown", (event) => this.#onKey(event));
    this.#view.addEventListener("click", (event) => this.#onClick(event));
    // Dragging to pan swallows the press that would give it focus.
    this.#view.addEventListener("pointerdown", () => this.#view.focus({ preventScroll: true }));
    for (const input of [this.#search, this.#onlyCritical, this.#showMinor]) {
      input.addEventListener("input", () => {
        this.#filter();
        this.#moveTo(
          Math.max(
            0,
            this.#outline.rows.findIndex((row) => !row.context),
          ),
        );
      });
    }
    this.#search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.#view.focus();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target === this.#search) return;
      event.preventDefault();
      this.#search.select();
      this.#search.focus();
    });
    element("zoom-in").addEventListener("click", () => this.#zoomBy(ZOOM_STEP));
    element("zoom-out").addEventListener("click", () => this.#zoomBy(1 / ZOOM_STEP));
    element("zoom-rows").addEventListener("click", () => this.#fitRows());
    element("zoom-reset").addEventListener("click", () => this.#axis.reset());
    new ResizeObserver(() => {
      this.#axis.fit();
      this.#slots.fit();
    }).observe(this.#view);
  }

  setRun(run: PageRun): void {
    this.#run = run;
    this.#outline = new Outline(run);
    select("#sheet").text("");
    this.#view.scrollTop = 0;
    this.#axis.setRun(run.spans[0]?.end ?? 0);
    this.#filter();
    const listed = new Set<SpanIndex | undefined>(this.#outline.rows.map((row) => row.index));
    this.#select(run.findings.find(({ span }) => listed.has(span))?.span ?? 0);
    scrollToRow(this.#place, false);
  }

  /** Brings a span into view, whatever hid it. */
  reveal(index: SpanIndex): void {
    const span = this.#run.spans[index] as PageSpan;
    this.#search.value = "";
    this.#onlyCritical.checked &&= span.critical === true;
    this.#showMinor.checked ||= span.minor === true;
    this.#filter();
    this.#outline.openTo(index);
    this.#select(index);
    this.#redraw();
    scrollToRow(this.#place, true);
    this.#zoomTo(span);
    element("timeline").scrollIntoView({ block: "nearest" });
    this.#view.focus({ preventScroll: true });
  }

  get #place(): number {
    return this.#outline.rows.findIndex((row) => row.index === this.#selected);
  }

  #filter(): void {
    const outline = this.#outline;
    outline.setFilter({
      query: this.#search.value,
      onlyCritical: this.#onlyCritical.checked,
      showMinor: this.#showMinor.checked,
    });
    const all = counted(this.#run.spans.length, "span");
    select("#count").text(outline.matches === undefined ? all : `${outline.matches.toLocaleString("en")} of ${all}`);
    this.#redraw();
  }

  #select(index: SpanIndex): void {
    this.#selected = index;
    drawDetails(this.#run, index, (other) => this.reveal(other));
    this.#redrawSoon(false);
  }

  #moveTo(place: number): void {
    const { rows } = this.#outline;
    const within = Math.max(0, Math.min(rows.length - 1, place));
    const row = rows[within];
    if (!row) return;
    this.#select(row.index);
    scrollToRow(within, false);
  }

  #fold(index: SpanIndex, open: boolean): void {
    this.#outline.setOpen(index, open);
    this.#redraw();
  }

  /** A run or a walk in view would make this the whole of it, so only rows that are not open count. */
  #fitRows(): void {
    const { scrollTop, clientHeight } = this.#view;
    const inView = this.#outline.rows.slice(scrollTop / ROW_HEIGHT, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
    const spans = inView.filter((row) => !row.expanded || row.span.look !== "structure").map((row) => row.span);
    const start = min(spans, (span) => span.start - (span.queued ?? 0));
    const end = max(spans, (span) => span.end);
    if (start !== undefined && end !== undefined) this.#zoomTo({ start, end });
  }

  #zoomTo({ start, end, queued = 0 }: Pick<PageSpan, "start" | "end" | "queued">): void {
    const margin = (end - start + queued) * 0.1;
    this.#axis.show(start - queued - margin, end + margin);
  }

  #zoomBy(factor: number): void {
    const { start, end } = this.#run.spans[this.#selected] as PageSpan;
    this.#axis.zoomBy(factor, (start + end) / 2);
  }

  #onClick(event: MouseEvent): void {
    const row = this.#outline.rows[placeAt(event)];
    if (!row) return;
    this.#select(row.index);
    if ((event.target as Element).closest(".twisty")) this.#fold(row.index, !row.expanded);
    else if (event.detail === 2) this.#zoomTo(row.span);
  }

  #onKey(event: KeyboardEvent): void {
    const { rows } = this.#outline;
    const place = this.#place;
    const row = rows[place];
    const page = Math.floor(this.#view.clientHeight / ROW_HEIGHT) - 1;
    const toHolder = () => this.#moveTo(rows.findIndex((each) => each.index === row?.holder));
    const actions: Record<string, () => void> = {
      ArrowDown: () => this.#moveTo(place + 1),
      ArrowUp: () => this.#moveTo(place - 1),
      PageDown: () => this.#moveTo(place + page),
      PageUp: () => this.#moveTo(place - page),
      Home: () => this.#moveTo(0),
      End: () => this.#moveTo(rows.length),
      ArrowRight: () =>
        row?.expanded === false ? this.#fold(row.index, true) : row?.expanded && this.#moveTo(place + 1),
      ArrowLeft: () => (row?.expanded ? this.#fold(row.index, false) : toHolder()),
      "Shift+ArrowRight": () => this.#axis.pan(PAN_STEP),
      "Shift+ArrowLeft": () => this.#axis.pan(-PAN_STEP),
      Enter: () => row && this.#zoomTo(row.span),
      "+": () => this.#zoomBy(ZOOM_STEP),
      "=": () => this.#zoomBy(ZOOM_STEP),
      "-": () => this.#zoomBy(1 / ZOOM_STEP),
      f: () => this.#fitRows(),
      "0": () => this.#axis.reset(),
    };
    const action = (event.shiftKey && actions[`Shift+${event.key}`]) || actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #redrawSoon(timeChanged: boolean): void {
    if (timeChanged) this.#ticks = undefined;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#redraw();
    });
  }

  #redraw(): void {
    if (!this.#ticks) {
      this.#ticks = this.#axis.draw();
      this.#slots.draw(this.#run);
    }
    const { scale, width } = this.#axis;
    drawRows({ rows: this.#outline.rows, selected: this.#selected, scale, width, ticks: this.#ticks });
  }
}
