import { BASELINE, DIFF, ESTIMATE, PAST_TIMES, SUMMARY, TRENDS } from "@tfwalk/store/query";
import { answering, type Routes } from "../http/routes.ts";

export const trendsRoutes: Routes = (app) => {
  answering(app, TRENDS);
  answering(app, SUMMARY);
  answering(app, DIFF);
  answering(app, BASELINE);
  answering(app, ESTIMATE);
  answering(app, PAST_TIMES);
};
