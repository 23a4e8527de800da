// What only the page asks for: a run laid out for the waterfall, and long answers cut to what a screen shows.
import { TRENDS } from "@tfwalk/store/query";
import { filterOf, optional, periodParameters, runId, yesOrNo } from "@tfwalk/store/query/parameters";
import type { TotalsAnswer } from "@tfwalk/web/answers";
import * as z from "zod";
import { parametersOf, type Routes } from "../http/routes.ts";
import { diffAnswer } from "../page/diff.ts";
import { runAnswer } from "../page/run.ts";
import { trendsAnswer } from "../page/trends.ts";

export const RUN_ROUTE = "/api/page/runs/:id";

const PERIOD = z.strictObject({ since: periodParameters.since, zone: periodParameters.zone });
const PAIR = z.strictObject({
  before: optional(runId),
  after: runId,
  baseline: yesOrNo,
  order: z.literal("time").optional(),
});

export const pooledPageRoutes: Routes = (app) => {
  app.get(RUN_ROUTE, async (c) => {
    const { job } = parametersOf(c, z.strictObject({ job: yesOrNo }));
    return c.json(await runAnswer(c.req.param("id"), job, c.var.sources));
  });
  app.get("/api/page/diff", async (c) => c.json(await diffAnswer(parametersOf(c, PAIR), c.var.sources)));
  app.get("/api/page/totals", async (c) => {
    const [filter, history] = [filterOf(parametersOf(c, PERIOD)), await c.var.sources.history()];
    const [projects, providers] = [await history.projectTotals(filter), await history.providerStartups(filter.sinceMs)];
    return c.json({ projects, providers } satisfies TotalsAnswer);
  });
  app.get("/api/page/trends", async (c) => {
    const period = parametersOf(c, PERIOD);
    return c.json(
      trendsAnswer((await TRENDS.answer(await c.var.sources.history(), period, c.var.sources.live)).series),
    );
  });
};
