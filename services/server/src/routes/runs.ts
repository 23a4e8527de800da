import { liveOrStoredSpans, REPORT, RUNS, SPANS } from "@tfwalk/store/query";
import { encodeLines } from "@tfwalk/trace/otlp";
import { answering, parametersOf, type Routes } from "../http/routes.ts";

export const runsRoutes: Routes = (app) => {
  answering(app, RUNS);
  answering(app, REPORT);
  app.get(SPANS.route, async (c) => {
    const wanted = parametersOf(c, SPANS.parameters, c.req.param());
    const lines: string[] = [];
    for await (const batch of liveOrStoredSpans(c.var.sources, wanted)) lines.push(...encodeLines(batch));
    return c.body(await new Blob(lines).arrayBuffer(), 200, { "content-type": "application/x-ndjson" });
  });
};
