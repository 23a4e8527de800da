// One notice for each lasting slowdown, whichever replica finds it. What has been told is kept in the history.
import { createHash } from "node:crypto";
import { type Announced, findTrend, type NewSlowdown, newSlowdown } from "@tfwalk/analysis/trends";
import { type Audience, audiencesOf, hearing, postSlowdown } from "@tfwalk/export/alerts/slowdown";
import { messageOf } from "@tfwalk/host";
import { seriesName, trendOf } from "@tfwalk/present/trends";
import type { History, SeriesKey } from "@tfwalk/store/history";
import { TREND_WINDOW_MS } from "@tfwalk/store/query";
import QuickLRU from "quick-lru";
import type { Sources } from "./sources.ts";

/** Only a series with a run this recent is looked at. */
const ACTIVE_MS = 7 * 24 * 3_600_000;
const MOST_RUNS = 1000;
/** Longer than a post can take. A replica that died meanwhile, or a webhook that refused, is waited for this long. */
const LEASE_MS = 60_000;
const SENDING = "sending";

/** By topic, the version of the series in which this worker has seen to it. */
const judged = new QuickLRU<string, string>({ maxSize: 50_000 });

const hashOf = (...parts: unknown[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 32);

/** A series of release 0.1.0 keeps its topic, so that what was told of it is not told again. */
const topicOf = ({ project, workspace, command, owner, state, mode }: SeriesKey): string =>
  `slowdown ${hashOf(project, workspace, command, ...(mode ? [owner, state, mode] : []))}`;

/** Each webhook is told once, whatever became of the others. */
const topicFor = ({ team }: Audience, series: SeriesKey): string =>
  team ? `${topicOf(series)} ${team}` : topicOf(series);

async function announcedIn(history: History, topic: string): Promise<Announced[]> {
  const claims = await history.claimsOf(topic);
  return claims.flatMap(({ name }) => (name === SENDING ? [] : (JSON.parse(name) as Announced)));
}

async function noticeOf(history: History, series: SeriesKey, { change: found, told }: NewSlowdown) {
  const { text, reasons, ...change } = found;
  const { project, workspace, command, owner, state, mode } = series;
  const among = await history.seriesActiveSince(Date.now() - TREND_WINDOW_MS);
  const [{ attributes }] = await history.findRuns(change.firstRun.id);
  return {
    alertId: hashOf(topicOf(series), change.firstRun.id),
    summary: `${seriesName(series, among)}: ${text}`,
    reasons,
    firedAt: new Date(told.atMs).toISOString(),
    place: { project, workspace, attributes },
    ...{ command, owner, state, mode },
    change,
  };
}

async function trendIn(history: History, series: SeriesKey) {
  const latest = await history.latestOfSeries(series, { limit: MOST_RUNS, certain: true });
  const recent = latest.filter((run) => run.startedAtMs >= Date.now() - TREND_WINDOW_MS);
  const facts = await findTrend(recent, history.profilesOf);
  return { series, runs: facts.runs, changes: trendOf(series, facts, 1).changes };
}

/** `waiting`: another replica is at it. A failure is why the webhook did not take the notice. */
async function tell(
  sources: Sources,
  audience: Audience,
  { series, runs, changes }: Awaited<ReturnType<typeof trendIn>>,
): Promise<"done" | "waiting" | { failure: string }> {
  const [history, topic] = [await sources.history(), topicFor(audience, series)];
  const find = async () => newSlowdown(runs, changes, await announcedIn(history, topic), Date.now());
  if (!(await find())) return "done";

  const sending = { topic, name: SENDING };
  if (!(await history.claim(sending, LEASE_MS))) return "waiting";
  // Another replica may have told it since the look above.
  const found = await find();
  if (found) {
    const notice = await noticeOf(history, series, found);
    const view = new URLSearchParams(Object.entries(series).filter(([, value]) => value !== undefined));
    const result = await postSlowdown(audience, sources.options, notice, `series?${view}`);
    if (!result.taken) {
      if (result.mayPass) await history.endClaim(sending, { done: false });
      return { failure: result.reason };
    }
    const told = { topic, name: JSON.stringify(found.told) };
    await history.claim(told, LEASE_MS);
    await history.endClaim(told, { done: true });
    sources.log.info(`Sent a notice${audience.team ? ` to the team ${audience.team}` : ""}: ${notice.summary}`);
  }
  await history.endClaim(sending, { done: false });
  return "done";
}

/** What is left when `stop` comes, or what a webhook did not take, is for the next turn. */
export async function tellSlowdowns(sources: Sources, stop: AbortSignal): Promise<void> {
  const history = await sources.history();
  // Each webhook has a line of its own, so one that does not answer keeps no other from its turn.
  const lines = audiencesOf(sources.options).map((audience) => ({ ...audience, last: Promise.resolve(), fault: "" }));
  for (const { version, ...series } of await history.seriesActiveSince(Date.now() - ACTIVE_MS)) {
    if (stop.aborted) break;
    // Runs with no project may be of any configuration.
    if (series.project === undefined) continue;
    const unjudged = hearing(lines, series.project).filter((line) => judged.get(topicFor(line, series)) !== version);
    if (unjudged.length === 0) continue;
    const trend = await trendIn(history, series);
    for (const line of unjudged) {
      const name = line.team ? `the webhook of the team ${line.team}` : "--alert-webhook";
      const done = () => void judged.set(topicFor(line, series), version);
      if (trend.changes.length === 0) {
        done();
        continue;
      }
      const inTurn = async () => {
        const outcome = stop.aborted ? "waiting" : await tell(sources, line, trend);
        if (outcome === "done") done();
        else if (outcome !== "waiting")
          throw new Error(`${name} did not take a notice (${outcome.failure}), which will be tried again`);
      };
      line.last = line.last.then(inTurn).catch((error) => {
        line.fault = messageOf(error);
      });
    }
  }
  await Promise.all(lines.map(({ last }) => last));
  const faults = new Set(lines.flatMap(({ fault }) => fault || []));
  if (faults.size > 0) throw new Error([...faults].join("; "));
}
