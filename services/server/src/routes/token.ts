import { TOKEN_ROUTE } from "@tfwalk/stream/http-protocol";
import type { Routes } from "../http/routes.ts";
import type { Answers } from "../openapi/answers.ts";

export const tokenRoutes: Routes = (app) => {
  app.get(TOKEN_ROUTE, (c) => {
    const { name, projects, read, send } = c.var.grant;
    return c.json({ version: 1, name, projects, read, send } satisfies Answers["token"]);
  });
};
