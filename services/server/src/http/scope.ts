// All that a route has to read from. It holds only the runs of the caller's projects.
import type { LiveSource, LiveView } from "@tfwalk/model/live-view";
import type { HistoryReader } from "@tfwalk/store/history";
import { liveRunsIn, scopedLive } from "@tfwalk/store/live/scope";
import { liveViewer, type Past } from "@tfwalk/store/query";
import type { MiddlewareHandler } from "hono";
import type { ServeOptions } from "../options.ts";
import type { Sources } from "../sources.ts";

const HISTORY_WAIT_MS = 500;

export interface ScopedSources {
  options: Pick<ServeOptions, "traceUrl">;
  live: LiveSource;
  history(): Promise<HistoryReader>;
}

declare module "hono" {
  interface ContextVariableMap {
    /** In the workers that read. */
    sources: ScopedSources;
    /** On the main thread. */
    liveView(): Promise<LiveView>;
  }
}

/** The worker is told the caller's projects beside the request, where no header can stand in for them. */
export const withSources =
  ({ options, live, history }: Sources): MiddlewareHandler<{ Bindings: { projects: string[] } }> =>
  (c, next) => {
    const { projects } = c.env;
    c.set("sources", {
      options,
      live: scopedLive(live, projects),
      history: async () => (await history()).scopedTo(projects),
    });
    return next();
  };

/** One view is kept for all callers. What `past` adds to a run is known to all who may read that run. */
export function withLiveView(live: LiveSource, past: Past): MiddlewareHandler {
  // The maintenance tasks log a history that fails.
  const look = liveViewer(live, past, { waitMs: HISTORY_WAIT_MS });
  return (c, next) => {
    c.set("liveView", async () => {
      const { version, runs } = await look();
      return { version, runs: liveRunsIn(c.var.grant.projects, runs) };
    });
    return next();
  };
}
