import { type History, openHistory } from "@tfwalk/history";
import type { LiveSource } from "@tfwalk/live/types";
import { Dependency, type Log } from "@tfwalk/service";
import { openLive } from "./live-source.ts";
import type { ServeOptions } from "./options.ts";

/** What routes and chores read from. Each thread opens its own. */
export interface Sources {
  options: ServeOptions;
  log: Log;
  live: LiveSource;
  /** Opened at the first call, and at the next if that failed. */
  history(): Promise<History>;
}

function lazyHistory(options: ServeOptions, log: Log): Sources["history"] {
  const dependency = new Dependency("PostgreSQL", log);
  let opening: Promise<History> | undefined;
  return () => {
    opening ??= openHistory({ ...options, dependency }).catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  };
}

/** Must not fail, or wait, because another system is down: `serve` starts without it, and answers 503 meanwhile. */
export async function openSources(options: ServeOptions, log: Log): Promise<Sources> {
  const history = lazyHistory(options, log);
  const sentSpans = async (id: string) => (await (await history()).arrivedSpans(id)).flatMap(({ spans }) => spans);
  return { options, log, live: openLive(options, log, sentSpans), history };
}
