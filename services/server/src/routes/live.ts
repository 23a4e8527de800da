import { LIVE_VERSION } from "@tfwalk/live/types";
import * as z from "zod";
import { parametersOf, type Routes } from "../http/routes.ts";

export const liveRoutes: Routes = (app, { live }) => {
  app.get("/api/live", async (c) => {
    parametersOf(c, z.strictObject({}));
    return c.json({ version: LIVE_VERSION, runs: await live.runs() });
  });
};
