import type { Routes } from "../http/routes.ts";

export const openApiRoutes: Routes = (app) => {
  app.get("/api/openapi.json", async (c) => {
    const { OPENAPI } = await import("../openapi/document.ts");
    return c.body(OPENAPI, 200, { "content-type": "application/json" });
  });
};
