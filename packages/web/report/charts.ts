import type { PageRun } from "@tfwalk/present/page/page-types";
import { max } from "d3-array";
import { select } from "d3-selection";
import { Strips } from "./strips.ts";
import type { TimeAxis } from "./time-axis.ts";
import { element } from "./words.ts";

/** Slots in use and resources queued for one, and for a wrapped run its processor and memory. */
export class Charts {
  readonly #slots: Strips;
  readonly #usage: Strips;

  constructor(axis: TimeAxis) {
    this.#slots = new Strips("slots", 42, axis);
    this.#usage = new Strips("usage-chart", 34, axis);
  }

  fit(): void {
    this.#slots.fit();
    this.#usage.fit();
  }

  draw(run: PageRun): void {
    this.#drawSlots(run);
    this.#drawUsage(run);
  }

  #drawSlots({ working, queued, parallelism }: PageRun): void {
    const mostQueued = max(queued, ([, count]) => count) ?? 0;
    this.#slots.draw([
      { name: "working", strip: 0, series: working, most: Math.max(1, parallelism), limit: Math.max(1, parallelism) },
      { name: "queued", strip: 1, series: queued, most: Math.max(1, mostQueued) },
    ]);
    select("#working-label").text(`Slots in use, of ${parallelism}`);
    select("#queued-label").text(
      mostQueued > 0 ? `Queued for a slot, up to ${mostQueued.toLocaleString("en")}` : "Nothing queued",
    );
  }

  #drawUsage({ usage }: PageRun): void {
    element("timeline").classList.toggle("sampled", usage?.charts !== undefined);
    if (!usage?.charts) return;
    const { processor, memory } = usage.charts;
    this.#usage.draw([
      { name: "processor", strip: 0, ...processor },
      { name: "bound", strip: 0, series: processor.marked ?? [], most: processor.most },
      { name: "memory", strip: 1, ...memory },
    ]);
    select("#processor-label").text(processor.label);
    select("#memory-label").text(memory.label);
  }
}
