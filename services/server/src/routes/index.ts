import type { Routes } from "../http/routes.ts";
import { assetRoutes } from "../page/assets.ts";
import { liveRoutes } from "./live.ts";
import { openApiRoutes } from "./openapi.ts";
import { pooledPageRoutes } from "./page.ts";
import { runsRoutes } from "./runs.ts";
import { tokenRoutes } from "./token.ts";
import { trendsRoutes } from "./trends.ts";

/** Answered on the main thread, so they wait for no report. None may compute for more than a few milliseconds. */
export const QUICK_ROUTES: Routes[] = [liveRoutes, tokenRoutes, assetRoutes];

/** Answered in a pool of threads, each of which takes one request at a time. They are all under `/api`. */
export const POOLED_ROUTES: Routes[] = [runsRoutes, trendsRoutes, openApiRoutes, pooledPageRoutes];
