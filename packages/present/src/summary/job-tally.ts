// What the one summary of a job keeps of its runs.
import { PAUSE_EVENT, type Span } from "@tfwalk/model";
import { failures, rowsOf, type SummaryRow, time } from "./rows.ts";
import { cut, Listed, SHOWN, type Tally } from "./tally.ts";

/** Past this, further runs are counted and their failures told, but they are not ranked. */
const MAX_RANKED_RUNS = 10_000;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
const lengthUs = ({ startUs, endUs }: Pick<Span, "startUs" | "endUs">): number => endUs - startUs;
const longestOf = (times: [string, number][]): string =>
  times
    .sort(([, a], [, b]) => b - a)
    .slice(0, SHOWN)
    .map(([name, us]) => `${cut(name)} ${time(us)}`)
    .join(", ");

export class JobTally {
  count = 0;
  readonly #runs: Pick<Span, "name" | "startUs" | "endUs">[] = [];
  readonly #units = new Map<string, number>();
  readonly #failed = new Listed();
  readonly #alerts = new Listed();
  #longest: { run: Span; tally: Tally } | undefined;

  add(run: Span, tally: Tally): void {
    const { name, startUs, endUs, attributes } = run;
    const [unit, result] = [attributes["terraform.unit"], attributes["terraform.result"]];
    if (this.count++ < MAX_RANKED_RUNS) {
      this.#runs.push({ name, startUs, endUs });
      if (unit) this.#units.set(unit, (this.#units.get(unit) ?? 0) + lengthUs(run));
    }
    if (run.error !== undefined) {
      const open = !tally.unfinished.isEmpty && `${result}, with ${tally.unfinished.lines.join(", ")} unfinished`;
      this.#failed.add(`${cut(name)}: ${failures(run, tally)[0] || open || cut(run.error)}`);
    }
    for (const alert of tally.alerts.shown) this.#alerts.add(`${cut(name)}: ${alert}`);
    this.#alerts.others += tally.alerts.others;
    if (!this.#longest || lengthUs(run) > lengthUs(this.#longest.run)) this.#longest = { run, tally };
  }

  get size(): string {
    return counted(this.count, "run") + (this.#units.size > 1 ? ` in ${this.#units.size} units` : "");
  }

  rows(job: Span | undefined): SummaryRow[] {
    const { run, tally } = this.#longest ?? {};
    const toldForAll = ["failed", "unfinished", "alert"];
    const within = run && tally ? rowsOf(run, tally).filter(([label]) => !toldForAll.includes(label)) : [];
    return [
      ["failed", this.#failed.lines],
      ["alert", this.#alerts.lines],
      ["slowest units", this.#units.size > 1 ? [longestOf([...this.#units])] : []],
      ["between runs", job ? [this.#pausesText(job)] : []],
      ["longest run", run ? [`${cut(run.name)} ${time(lengthUs(run))}`] : []],
      ...within.map(([label, texts]): SummaryRow => [`  ${label.replace("provider init", "providers")}`, texts]),
    ];
  }

  #pausesText({ events }: Span): string {
    const pauses = events
      .filter(({ name }) => name === PAUSE_EVENT)
      .map(({ timeUs, attributes }) => ({ timeUs, us: (attributes["terraform.pause_ms"] ?? 0) * 1000 }));
    const [longest] = pauses.sort((a, b) => b.us - a.us);
    if (!longest) return "";
    const distance = ({ endUs }: Pick<Span, "endUs">): number => Math.abs(endUs - longest.timeUs);
    const [before] = this.#runs.toSorted((a, b) => distance(a) - distance(b));
    const text = `${time(longest.us)}${before ? ` after ${cut(before.name)}` : ""}`;
    const totalUs = pauses.reduce((sum, { us }) => sum + us, 0);
    return pauses.length === 1 ? text : `${time(totalUs)} in ${pauses.length} pauses (longest ${text})`;
  }
}
