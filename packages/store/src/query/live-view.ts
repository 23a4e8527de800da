// The live runs, with what history adds. A history that is slow or away only leaves that out.

import { type Usual, usualOf } from "@tfwalk/analysis/trends/usual";
import { changesResources } from "@tfwalk/model";
import { LIVE_VERSION, type LiveRun, type LiveSource, type LiveView } from "@tfwalk/model/live-view";
import { seriesId, seriesKeyOf } from "@tfwalk/model/stored-run";
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import QuickLRU from "quick-lru";
import type { SeriesKey } from "../history/index.ts";
import type { Past } from "./live-past.ts";
import { RemainingTimes } from "./live-remaining.ts";

export interface LiveViewOptions {
  /** How long a look waits for what it is the first to ask of history. A later look gets the answer. */
  waitMs: number;
  onFault?(error: unknown): void;
}

interface KnownSeries {
  usual?: Usual;
  /** Until then, history is not asked again. */
  untilMs: number;
}

const KEPT_MS = 60_000;
const RETRY_MS = 5000;
const MAX_SERIES = 2000;
const MAX_STORED_IDS = 10_000;
/** Validation visits each resource too, but history has no time for that. */
const UNTIMED_WALK = "validate";

/** Runs without a project may be of any configuration, so nothing is usual for them. */
const seriesOf = (run: LiveRun): SeriesKey | undefined => (run.project && run.command ? seriesKeyOf(run) : undefined);

function withUsual(run: LiveRun, usual: Usual | undefined): LiveRun {
  if (!usual) return run;
  const open = run.open.map((item) => {
    const { name: address, resourceType: type, action } = item;
    // A change goes by the same times as the estimate and the alerts, where the log has the apply's graph.
    const isTimed = item.stuck || item.usualMs !== undefined || (changesResources(run.phase) && run.resources.total);
    if (!type || isTimed || run.phase === UNTIMED_WALK) return item;
    return { ...item, usualMs: usual.resourceMs({ address, type, walk: run.phase, action }) };
  });
  return { ...run, usualMs: usual.runMs, open };
}

/** Gives the way to look. A run that is over leaves the view when history has it. */
export function liveViewer(live: LiveSource, past: Past, options: LiveViewOptions): () => Promise<LiveView> {
  const { waitMs, onFault = () => {} } = options;
  const series = new QuickLRU<string, KnownSeries>({ maxSize: MAX_SERIES });
  const stored = new QuickLRU<string, true>({ maxSize: MAX_STORED_IDS });
  /** A fleet has hundreds of series, which must not crowd out other questions to history. */
  const inTurn = pLimit(1);
  const remaining = new RemainingTimes(live, past, inTurn, onFault);
  let askingForStored = false;

  /** Gives what is worth waiting for. An answer that is only being renewed is not. */
  function learn(key: SeriesKey): Promise<void>[] {
    const name = seriesId(key);
    const before = series.get(name);
    if (before && Date.now() < before.untilMs) return [];
    const known: KnownSeries = { usual: before?.usual, untilMs: Number.POSITIVE_INFINITY };
    series.set(name, known);
    const learnt = inTurn(() => past.latestRuns(key)).then(
      (runs) => void Object.assign(known, { usual: usualOf(runs), untilMs: Date.now() + KEPT_MS }),
      (error) => {
        known.untilMs = Date.now() + RETRY_MS;
        onFault(error);
      },
    );
    return before ? [] : [learnt];
  }

  function findStored(runs: LiveRun[]): Promise<void>[] {
    const ids = runs.flatMap(({ id, status }) => (status === "running" || stored.has(id) ? [] : id));
    if (ids.length === 0 || askingForStored) return [];
    askingForStored = true;
    const found = past.storedAmong(ids).then((known) => {
      for (const id of known) stored.set(id, true);
    }, onFault);
    return [
      found.finally(() => {
        askingForStored = false;
      }),
    ];
  }

  return async () => {
    let runs = await live.runs();
    const asked = [
      ...findStored(runs),
      ...runs.flatMap((run) => seriesOf(run) ?? []).flatMap(learn),
      ...remaining.learn(runs),
    ];
    if (asked.length > 0) {
      await pTimeout(Promise.all(asked), { milliseconds: waitMs, message: false });
      // The wait must not make the view old.
      runs = await live.runs();
    }
    const shown = runs.filter(({ id, status }) => status === "running" || !stored.has(id));
    return {
      version: LIVE_VERSION,
      runs: remaining.addTo(shown).map((run) => withUsual(run, series.get(seriesId(run))?.usual)),
    };
  };
}
