import { count, optional, runId, text } from "@tfwalk/store/query/parameters";
import * as z from "zod";
import { parametersOf, type Routes } from "../http/routes.ts";
import { nowAnswer } from "../page/now.ts";

const MAX_LIVE_ROWS = 10_000;
export const NOW_ROUTE = "/api/page/now";

const NOW = z.strictObject({ q: optional(text), id: optional(runId), rows: optional(count(MAX_LIVE_ROWS)) });

export const liveRoutes: Routes = (app) => {
  app.get("/api/live", async (c) => {
    parametersOf(c, z.strictObject({}));
    return c.json(await c.var.liveView());
  });
  // A view that has its answer asks this, to learn that the server is gone or takes its token no more.
  app.get("/api/page/pulse", (c) => c.json({}));
  app.get(NOW_ROUTE, async (c) => {
    const filter = parametersOf(c, NOW);
    return c.json(nowAnswer((await c.var.liveView()).runs, filter));
  });
};
