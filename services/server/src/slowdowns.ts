// One notice for each lasting slowdown, whichever replica finds it. What has been told is kept in the history.
import { createHash } from "node:crypto";
import { postSlowdown } from "@tfwalk/alerts/slowdown";
import type { History, SeriesKey } from "@tfwalk/history";
import { TREND_WINDOW_MS } from "@tfwalk/query";
import { newSlowdown, seriesName, type Told, trendOf } from "@tfwalk/trends";
import QuickLRU from "quick-lru";
import type { Sources } from "./sources.ts";

/** Only a series with a run this recent is looked at. */
const ACTIVE_MS = 24 * 3_600_000;
const MOST_RUNS = 1000;
/** Longer than a post can take. A replica that died meanwhile, or a webhook that refused, is waited for this long. */
const LEASE_MS = 60_000;
const SENDING = "sending";

/** By series, the latest run that this thread has seen to. */
const judged = new QuickLRU<string, string>({ maxSize: 50_000 });

const digestOf = (...parts: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);

async function toldOf(history: History, topic: string): Promise<Told[]> {
  const claims = await history.claimsOf(topic);
  return claims.flatMap(({ name }) => (name === SENDING ? [] : (JSON.parse(name) as Told)));
}

/** Whether nothing is left to do for the series as it is now. */
async function judge({ options, log }: Sources, history: History, series: SeriesKey, topic: string): Promise<boolean> {
  const latest = await history.latestOfSeries(series, { limit: MOST_RUNS });
  const runs = latest.filter((run) => run.startedAtMs >= Date.now() - TREND_WINDOW_MS);
  const { changes } = await trendOf(runs, history.digestsOf, 1);
  const find = async () => newSlowdown(runs, changes, await toldOf(history, topic), Date.now());
  if (!newSlowdown(runs, changes, [], Date.now()) || !(await find())) return true;

  const sending = { topic, name: SENDING };
  if (!(await history.claim(sending, LEASE_MS))) return false;
  // Another replica may have told it since the look above.
  const found = await find();
  if (found) {
    const { text, reasons, ...change } = found.change;
    const { project, workspace, command } = series;
    const [{ attributes }] = await history.findRuns(runs.at(-1)?.id ?? "");
    const summary = `${seriesName(series)}: ${text}`;
    const view = new URLSearchParams(Object.entries(series).filter(([, value]) => value !== undefined));
    const slowdown = {
      alertId: digestOf(topic, change.firstRun.id),
      summary,
      reasons,
      firedAt: new Date(found.told.atMs).toISOString(),
      place: { project, workspace, attributes },
      command,
      change,
    };
    const result = await postSlowdown(options, slowdown, `series?${view}`);
    if (!result.taken) {
      log.warn(
        `The notice that ${seriesName(series)} is slower was not delivered (${result.reason}), and will be tried again`,
      );
      if (result.mayPass) await history.endClaim(sending, { done: false });
      return false;
    }
    const told = { topic, name: JSON.stringify(found.told) };
    await history.claim(told, LEASE_MS);
    await history.endClaim(told, { done: true });
    log.info(`Sent a notice: ${summary}`);
  }
  await history.endClaim(sending, { done: false });
  return true;
}

/** What is left when `stop` comes is for the next turn. */
export async function tellSlowdowns(sources: Sources, stop: AbortSignal): Promise<void> {
  const history = await sources.history();
  for (const { runs, ...series } of await history.seriesRuns({ sinceMs: Date.now() - ACTIVE_MS })) {
    const topic = `slowdown ${digestOf(series.project, series.workspace, series.command)}`;
    // Runs may arrive out of their order.
    const state = `${runs.length} ${runs.at(-1)?.id}`;
    if (stop.aborted) return;
    if (judged.get(topic) !== state && (await judge(sources, history, series, topic))) judged.set(topic, state);
  }
}
