import { createHash, timingSafeEqual } from "node:crypto";
import { isLoopback } from "@tfwalk/host/proxy";
import { isTeamToken } from "@tfwalk/host/server-access";
import { EVERY_PROJECT, type Grant } from "@tfwalk/model/grant";
import { RECORDS_ROUTE, TOKEN_ROUTE } from "@tfwalk/stream/http-protocol";
import type { Context, MiddlewareHandler } from "hono";
import { refusal } from "./routes.ts";
import type { TeamTokens } from "./team-tokens.ts";

/** A page elsewhere can point its own name at 127.0.0.1, and a browser would then let it read the answers. */
export const loopbackHostOnly: MiddlewareHandler = (c, next) => {
  const origin = `http://${c.req.header("host") ?? ""}`;
  if (URL.canParse(origin) && isLoopback(new URL(origin).hostname)) return next();
  throw refusal(403, "With no TFWALK_TOKEN and no --behind-proxy, serve answers only to localhost or 127.0.0.1.");
};

declare module "hono" {
  interface ContextVariableMap {
    /** Is set for every request under `/api`. */
    grant: Grant;
    /** Refuses a token that has been revoked while its request was under way. Every answer to a read passes it. */
    admitAgain(): Promise<unknown>;
  }
}

const READS_EVERYTHING: Grant = { name: "", projects: [EVERY_PROJECT], read: true, send: false, attributes: {} };

export interface Keys {
  /** The server's own. Without one, a proxy decides who may read. */
  token?: string;
  sessionKey?: string;
  teams: Pick<TeamTokens, "grantOf">;
}

/** Hono's own comparison hashes in other threads, which took a third of the main thread under many runners. */
const hashOf = (text: string): Buffer => createHash("sha256").update(text).digest();

const onlyReads = (c: Context): boolean => c.req.method === "GET" || c.req.method === "HEAD";

/** Sets `grant`, and lets a request pass only if that allows it: to read with GET and HEAD, and to send with any other. */
export const authenticated =
  ({ token, sessionKey, teams }: Keys): MiddlewareHandler =>
  async (c, next) => {
    const given = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
    const is = (key?: string) => Boolean(given && key && timingSafeEqual(hashOf(key), hashOf(given)));
    const isOwn = is(token);
    const isServers = isOwn || is(sessionKey);

    async function admit(): Promise<Grant> {
      const isTeams = !isServers && given !== undefined && isTeamToken(given);
      // A proxy may pass on a credential of its own.
      const readsAll = isServers || (!token && onlyReads(c));
      const grant = isTeams ? await teams.grantOf(given) : readsAll && READS_EVERYTHING;
      if (!grant) {
        c.header("www-authenticate", 'Bearer realm="tfwalk"');
        const wrong = isTeams ? "The token is wrong, or has been revoked." : "The token is wrong.";
        throw refusal(401, given ? wrong : "This server needs a token: Authorization: Bearer TOKEN.");
      }
      if (onlyReads(c) ? grant.read || c.req.path === TOKEN_ROUTE : grant.send) return grant;
      c.header("www-authenticate", 'Bearer realm="tfwalk", error="insufficient_scope"');
      throw refusal(403, `This token may not ${onlyReads(c) ? "read" : "send"}. See tfwalk token create.`);
    }

    c.set("grant", await admit());
    c.set("admitAgain", admit);
    await next();
    if (onlyReads(c) && c.res.ok) await admit();
    // An open page goes on asking after serve has stopped, and another user may then have the port.
    if (isOwn && sessionKey) c.header("tfwalk-session-key", sessionKey);
  };

export const readOnly: MiddlewareHandler = (c, next) => {
  const takesRecords = c.req.path === RECORDS_ROUTE;
  if (takesRecords ? c.req.method === "POST" : onlyReads(c)) return next();
  c.header("allow", takesRecords ? "POST" : "GET, HEAD");
  throw refusal(405, `serve takes a POST at ${RECORDS_ROUTE}, and elsewhere only reads, with GET and HEAD.`);
};
