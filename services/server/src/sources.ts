import { existsSync } from "node:fs";
import { Dependency, type Log } from "@tfwalk/host";
import type { LiveSource } from "@tfwalk/model/live-view";
import { type History, openHistory } from "@tfwalk/store/history";
import { historyFile } from "@tfwalk/store/history/record";
import { openLive } from "./live-source.ts";
import type { ServeOptions } from "./options.ts";

/** What routes and maintenance tasks read from. Each thread opens its own. */
export interface Sources {
  options: ServeOptions;
  log: Log;
  live: LiveSource;
  /** Opened at the first call, and at the next if that failed or the store has been removed, or on request. */
  history(how?: { afresh: boolean }): Promise<History>;
}

export function lazyHistory(options: ServeOptions, log: Log): Sources["history"] {
  const dependency = new Dependency("PostgreSQL", log);
  let opening: Promise<History> | undefined;
  return (how) => {
    if (!options.database && (how?.afresh || !existsSync(historyFile(options.state)))) opening = undefined;
    opening ??= openHistory({ ...options, dependency, warn: (line) => log.warn(line) }).catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  };
}

/** A thread that is ended may leave runs in the write-ahead log. To open and close the store moves them into its file. */
export async function settleHistory({ database, state }: ServeOptions, giveUp: AbortSignal): Promise<void> {
  if (database || !existsSync(historyFile(state))) return;
  await (await openHistory({ state, giveUp })).close();
}

/** Must not fail, or wait, because another system is down: `serve` starts without it, and answers 503 meanwhile. */
export async function openSources(options: ServeOptions, log: Log): Promise<Sources> {
  const history = lazyHistory(options, log);
  const sentSpans = async (id: string) => (await (await history()).arrivedSpans(id)).flatMap(({ spans }) => spans);
  return { options, log, live: openLive(options, log, sentSpans), history };
}
