import { RUNS } from "@tfwalk/query";
import { answering, type Routes } from "../http/routes.ts";

export const runsRoutes: Routes = (app, sources) => {
  answering(app, sources, RUNS);
};
