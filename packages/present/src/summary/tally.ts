// What the summary keeps of an open run. Only its processes, of which a run has a limited number, are kept one by one.
import { ignoreLaterKind, type Span, type Step, stepFacts } from "@tfwalk/model";

export const SHOWN = 3;
const MAX_TEXT_LENGTH = 200;

export const cut = (text: string): string =>
  text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;

/** The first few different texts, and how many others there were. */
export class Listed {
  readonly #times = new Map<string, number>();
  others = 0;

  add(text: string): void {
    if (this.#times.size < SHOWN || this.#times.has(text)) this.#times.set(text, (this.#times.get(text) ?? 0) + 1);
    else this.others++;
  }

  get isEmpty(): boolean {
    return this.#times.size === 0;
  }

  get shown(): string[] {
    return [...this.#times].map(([text, times]) => (times > 1 ? `${text} (${times} times)` : text));
  }

  get lines(): string[] {
    return this.others > 0 ? [...this.shown, `and ${this.others} more`] : this.shown;
  }
}

export interface TalliedTime {
  count: number;
  us: number;
  longestUs: number;
  inferred: boolean;
}

function addUp<Key>(totals: Map<Key, TalliedTime>, key: Key, { startUs, endUs, attributes }: Span): void {
  const total = totals.get(key) ?? { count: 0, us: 0, longestUs: 0, inferred: false };
  total.count++;
  total.us += endUs - startUs;
  total.longestUs = Math.max(total.longestUs, endUs - startUs);
  total.inferred ||= attributes["terraform.inferred"] === true;
  totals.set(key, total);
}

/** Where the log cannot tell whose time it was, every candidate goes by the same name. */
function nameOfVisit(address: string, oneOf: unknown): string {
  const names = [...new Set([address, ...(Array.isArray(oneOf) ? oneOf : [])])].sort();
  if (names.length === 1) return cut(address);
  const shown = names.length > SHOWN ? [...names.slice(0, SHOWN - 1), `${names.length - SHOWN + 1} more`] : names;
  return `one of ${shown.map((name) => cut(String(name))).join(" or ")}`;
}

export type TalliedProcess = Pick<Span, "name" | "spanId" | "parentSpanId" | "startUs" | "endUs">;

export class Tally {
  readonly slowest: { name: string; us: number }[] = [];
  readonly inits = new Map<string, TalliedTime>();
  readonly steps = new Map<Step, TalliedTime>();
  readonly errors = new Listed();
  readonly unfinished = new Listed();
  readonly alerts = new Listed();
  readonly processes: TalliedProcess[] = [];
  readonly walkIds: string[] = [];
  failedSave: string | undefined;
  throttled = 0;

  add(span: Span): void {
    const { attributes } = span;
    for (const event of span.events) {
      const sentence = event.attributes["terraform.alert.summary"];
      if (sentence) this.alerts.add(String(sentence));
    }
    switch (span.type) {
      case "http":
        if (attributes["terraform.throttled"]) this.throttled++;
        break;
      case "provider_init":
        addUp(this.inits, String(attributes["terraform.provider"] ?? "unknown"), span);
        break;
      case "step":
        this.#addStep(span);
        break;
      case "vertex":
        this.#addVertex(span);
        break;
      case "process": {
        const { name, spanId, parentSpanId, startUs, endUs } = span;
        this.processes.push({ name, spanId, parentSpanId, startUs, endUs });
        break;
      }
      case "walk":
        if (this.processes.length > 0) this.walkIds.push(span.spanId);
        break;
      case "job":
      case "run":
      case "provider_phase":
      case "rpc":
      case "continuation":
        break;
      default:
        ignoreLaterKind(span.type);
    }
  }

  #addStep(span: Span): void {
    const step = span.attributes["terraform.step"];
    // The others are part of a vertex, which speaks for them.
    if (step === undefined || !stepFacts(step).part) return;
    addUp(this.steps, step, span);
    if (span.attributes["terraform.outcome"] === "unfinished") this.unfinished.add(cut(span.name));
    else if (step === "state_save" && span.error !== undefined)
      this.failedSave = cut(`${span.name}: ${span.error || "failed"}`);
  }

  #addVertex(span: Span): void {
    const { attributes } = span;
    const [address, kind] = [attributes["terraform.address"], attributes["terraform.vertex.kind"]];
    const us = span.endUs - span.startUs;
    if (address) this.#rank(nameOfVisit(String(address), attributes["terraform.one_of"]), us);
    // An `(expand)` vertex repeats the error of its instance.
    if (!address && kind !== "provider") return;
    const outcome = attributes["terraform.outcome"];
    if (outcome === "unfinished" && us > 0) this.unfinished.add(cut(span.name));
    if (outcome === "error") this.errors.add(cut(`${span.name}: ${span.error ?? ""}`));
  }

  /** A resource is visited by each walk; only its longest visit is listed. */
  #rank(name: string, us: number): void {
    const { slowest } = this;
    if (us < 1000 || (slowest.length === SHOWN && us <= (slowest.at(-1)?.us ?? 0))) return;
    const known = slowest.find((visit) => visit.name === name);
    if (known) known.us = Math.max(known.us, us);
    else slowest.push({ name, us });
    slowest.sort((a, b) => b.us - a.us).splice(SHOWN);
  }
}
