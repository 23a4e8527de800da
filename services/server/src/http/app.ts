import { PROOF_ROUTE } from "@tfwalk/store/query/local-token";
import { RECORDS_ROUTE } from "@tfwalk/stream/http-protocol";
import type { Hono } from "hono";
import { except } from "hono/combine";
import { compress } from "hono/compress";
import { secureHeaders } from "hono/secure-headers";
import { timeout } from "hono/timeout";
import type { Intake } from "../intake/intake.ts";
import type { OwnToken } from "../own-token.ts";
import { QUICK_ROUTES } from "../routes/index.ts";
import { NOW_ROUTE } from "../routes/live.ts";
import { RUN_ROUTE } from "../routes/page.ts";
import type { Sources } from "../sources.ts";
import type { Readers } from "../threads/readers.ts";
import { authenticated, loopbackHostOnly, readOnly } from "./access.ts";
import { boundedAddress, tooSlow } from "./limits.ts";
import { createApp } from "./routes.ts";
import { withLiveView } from "./scope.ts";
import { TeamTokens } from "./team-tokens.ts";

/** To compress what each open page asks for twice a second would take most of the main thread. */
const COMPRESS_FROM_BYTES = 256 * 1024;

/** The main thread's app. Every request passes its guards, wherever it is then answered. */
export function frontApp(
  sources: Sources,
  readers: Readers,
  intake: Intake,
  unready: () => string[],
  own?: OwnToken,
): Hono {
  const { token, requestTimeout } = sources.options;
  const app = createApp(sources.log);
  // Whether a whole domain is to be reached only by TLS is for its proxy to say.
  app.use(secureHeaders({ strictTransportSecurity: false }));
  if (own) app.use(loopbackHostOnly);
  app.use(readOnly);
  const teams = new TeamTokens(async () => (await sources.history()).listTokens());
  app.use("/api/*", authenticated({ token: own?.token ?? token, sessionKey: own?.sessionKey, teams }));
  // Before the time limit, since its body may be slow to come. It has limits of its own.
  app.post(RECORDS_ROUTE, intake.handle);
  app.use(boundedAddress, except(NOW_ROUTE, compress({ threshold: COMPRESS_FROM_BYTES })));
  app.use(
    "/api/*",
    timeout(requestTimeout, () => tooSlow(requestTimeout)),
    async (c, next) => {
      await next();
      if (!c.res.headers.has("cache-control")) c.header("cache-control", "no-store");
    },
  );

  if (own) app.get(PROOF_ROUTE, (c) => c.json(own.prove(c.req.query("nonce") ?? "")));
  app.get("/healthz", (c) => c.text("ok\n"));
  app.get("/readyz", (c) => {
    const problems = unready();
    return c.text(`${problems.join("\n") || "ok"}\n`, problems.length > 0 ? 503 : 200);
  });
  app.use("/api/*", withLiveView(sources.live, readers.past));
  for (const addRoutes of QUICK_ROUTES) addRoutes(app);
  app.get(RUN_ROUTE, (c) => readers.sharedAnswer(c.req.raw, c.var.grant));
  app.get("/api/*", (c) => readers.answer(c.req.raw, c.var.grant));
  return app;
}
