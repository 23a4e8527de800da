import { readFile } from "node:fs/promises";
import { etag } from "hono/etag";
import type { Routes } from "../http/routes.ts";

const FILES = {
  "/": ["index.html", "text/html"],
  "/page.js": ["page.js", "text/javascript"],
  "/page.css": ["page.css", "text/css"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
};

/** Trusted types, with no policy, make it an error for any script to hand the browser a string as markup. */
const POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((directive) => `${directive} 'none'`),
  "require-trusted-types-for 'script'",
].join("; ");

/** They hold nothing of any run, so they need no token. The build puts them beside the bundle. */
export const assetRoutes: Routes = (app) => {
  for (const [route, [file, type]] of Object.entries(FILES)) {
    app.get(route, etag(), async (c) =>
      c.body(await readFile(new URL(`page/${file}`, import.meta.url), "utf8"), 200, {
        "content-type": `${type}; charset=utf-8`,
        "content-security-policy": POLICY,
        "cache-control": "no-cache",
      }),
    );
  }
};
