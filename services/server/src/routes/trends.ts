import { BASELINE, DIFF, ESTIMATE, TRENDS } from "@tfwalk/store/query";
import { answering, type Routes } from "../http/routes.ts";

export const trendsRoutes: Routes = (app, sources) => {
  answering(app, sources, TRENDS);
  answering(app, sources, DIFF);
  answering(app, sources, BASELINE);
  answering(app, sources, ESTIMATE);
};
