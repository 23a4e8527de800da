import type { Log } from "@tfwalk/host";

/** A flood of bad records must not be a flood in the log. */
const QUIET_MS = 10_000;

/** What the stages have done, for their metrics. */
export class Counts {
  bytesIn = 0;
  spans = 0;
  abandoned = 0;
  /** A counter that is born at 1 shows no increase. */
  readonly dropped: Record<string, number> = Object.fromEntries(
    "unreadable too_large newer_version unknown_run after_end id_in_use gap failed refused partly_rejected expired"
      .split(" ")
      .map((reason) => [reason, 0]),
  );
  readonly #log: Log;
  readonly #loggedAtMs = new Map<string, number>();

  constructor(log: Log) {
    this.#log = log;
  }

  /** There is no topic for dead letters, so they are only counted and logged. */
  drop(letters: { reason: string; detail: string; count?: number }[]): void {
    for (const { reason, detail, count = 1 } of letters) {
      this.dropped[reason] = (this.dropped[reason] ?? 0) + count;
      if (Date.now() - (this.#loggedAtMs.get(reason) ?? 0) < QUIET_MS) continue;
      this.#loggedAtMs.set(reason, Date.now());
      this.#log.warn(`Dropped records: ${reason} (${detail.slice(0, 500)}).`);
    }
  }
}
