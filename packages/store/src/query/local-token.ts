// The token that `serve` makes for itself, as it and the commands that share its state directory see it.
// Any user can listen on a port that serve has left. So a command never sends the token: it has the listener prove
// that it holds the token too, and then sends a session key, which is worth nothing once that process has ended.
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { stateDirectory } from "@tfwalk/host/state-directory";

export const PROOF_ROUTE = "/proof";

export interface Proof {
  /** Random, for the life of one process. */
  session: string;
  proof: string;
}

const sign = (token: string, ...parts: string[]): string =>
  createHmac("sha256", token).update(JSON.stringify(parts)).digest("hex");

export const sessionKey = (token: string, session: string): string => sign(token, "key", session);

/** It covers the address, so a listener cannot pass the question on to a serve on another port. */
export const proofOf = (token: string, session: string, origin: string, nonce: string): string =>
  sign(token, "proof", session, origin, nonce);

export const tokenFile = (state?: string): string => path.join(stateDirectory(state), "token");

/** One for each serve. Machines that share a home directory each have a loopback of their own. */
export const addressFile = (state: string | undefined, origin: string): string =>
  path.join(stateDirectory(state), "addresses", `${hostname()} ${new URL(origin).host}`.replace(/[^\w.-]+/g, "_"));

function contentOf(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8").trim();
  } catch {
    return undefined;
  }
}

export const readToken = (state?: string): string | undefined =>
  /^[!-~]{32,512}$/.exec(contentOf(tokenFile(state)) ?? "")?.[0];

/**
 * The address that a serve of this state directory wrote, if `server` names it. The caller must use that in place of
 * `localhost`, which can lead to ::1 while serve is on 127.0.0.1. A serve writes `localhost` only if its certificate says so.
 */
export function writtenAddress(server: string, state?: string): string | undefined {
  const url = new URL(server);
  if (url.pathname !== "/") return undefined;
  const hosts = url.hostname === "localhost" ? ["127.0.0.1", "[::1]", "localhost"] : [url.hostname];
  return hosts
    .map((name) => Object.assign(new URL(url), { hostname: name }).origin)
    .find((origin) => contentOf(addressFile(state, origin)) === origin);
}
