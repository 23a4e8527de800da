import { BASELINE, DIFF, ESTIMATE, PAST_TIMES, TRENDS } from "@tfwalk/store/query";
import { answering, type Routes } from "../http/routes.ts";

export const trendsRoutes: Routes = (app, sources) => {
  answering(app, sources, TRENDS);
  answering(app, sources, DIFF);
  answering(app, sources, BASELINE);
  answering(app, sources, ESTIMATE);
  answering(app, sources, PAST_TIMES);
};
