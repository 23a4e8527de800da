import type { LiveSource } from "@tfwalk/live/types";
import type { Log } from "@tfwalk/service";
import { openLive } from "./live-source.ts";
import type { ServeOptions } from "./options.ts";

/** What routes and chores read from. Each thread opens its own. */
export interface Sources {
  options: ServeOptions;
  log: Log;
  live: LiveSource;
}

/** Must not fail, or wait, because another system is down: `serve` starts without it, and answers 503 meanwhile. */
export async function openSources(options: ServeOptions, log: Log): Promise<Sources> {
  return { options, log, live: openLive(options, log) };
}
