/** Plain JSON: it is saved with each open run. */
export interface Thresholds {
  slowInitMs: number;
  /** By provider type, such as `aws`. */
  slowInitMsByProvider: Record<string, number>;
  /** The least that open work may take, and the most that the wait for the state lock may. */
  stalledMs: number;
  /** By resource type, whatever history and the work's calls say. */
  stalledMsByType?: Record<string, number>;
  /** The share of a run, from 0 to 1, that retries may take. */
  throttledShare: number;
  /** Less time than this in retries is never an alert, however short the run. */
  throttledMinMs: number;
}

export const DEFAULT_THRESHOLDS: Thresholds = {
  slowInitMs: 15_000,
  slowInitMsByProvider: {},
  stalledMs: 300_000,
  throttledShare: 0.25,
  throttledMinMs: 30_000,
};

const setFor = (times: Record<string, number> = {}, name = ""): number | undefined =>
  Object.hasOwn(times, name) ? times[name] : undefined;

export const slowInitMsOf = (thresholds: Thresholds, provider: string | undefined): number =>
  setFor(thresholds.slowInitMsByProvider, provider) ?? thresholds.slowInitMs;

export const stalledMsOfType = (thresholds: Thresholds, type: string | undefined): number | undefined =>
  setFor(thresholds.stalledMsByType, type);

/** No work is late before this. */
export const soonestStallMs = ({ stalledMs, stalledMsByType = {} }: Thresholds): number =>
  Math.min(stalledMs, ...Object.values(stalledMsByType));
