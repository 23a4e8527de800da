// How a command reaches `tfwalk serve`, whether to ask or to send. It loads no HTTP client.
import { isLoopback } from "./proxy.ts";

export const SERVER_EXPECTED = "expected a URL such as http://localhost:4680, with no password or query";

export function isServerAddress(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return /^https?:$/.test(url?.protocol ?? "") && !(url?.username || url?.password || url?.search || url?.hash);
}

/** A proxy may serve it under a prefix. */
export const routeAt = (server: string, route: string): URL => new URL(`.${route}`, server.replace(/\/*$/, "/"));

/** Of any version, so that a token which this release cannot know is refused, and not taken for a proxy's. */
export const isTeamToken = (text: string): boolean => /^tfwalk\d+_/.test(text);

/** As a header takes it. One that was read from a file often ends in a line break. */
export function checkedToken(given: string | undefined, name: string): string | undefined {
  const token = given?.trim() || undefined;
  if (token && /[^ -~]/.test(token)) throw new Error(`${name} may hold only printable ASCII`);
  return token;
}

let warnedOfClearText = false;

/** `TFWALK_TOKEN`, for a request to this server. The first time that it would cross a network in clear, this warns. */
export function tokenFor(server: string, warn: (line: string) => void): string | undefined {
  const token = checkedToken(process.env.TFWALK_TOKEN, "TFWALK_TOKEN");
  if (!token) return undefined;
  const { protocol, hostname, origin } = new URL(server);
  // No request to loopback goes through a proxy.
  if (protocol === "http:" && !isLoopback(hostname) && !warnedOfClearText) {
    warnedOfClearText = true;
    warn(`TFWALK_TOKEN goes to ${origin} in clear, so anyone on the way can read it. Use https://`);
  }
  return token;
}

const UNKNOWN_AUTHORITY = /SELF_SIGNED|^UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/;

/** Whether a request failed because nothing that is trusted here signed the server's certificate. */
export const isUntrusted = (error: unknown): boolean =>
  UNKNOWN_AUTHORITY.test((error as NodeJS.ErrnoException | undefined)?.code ?? "");

/** For a request that got no answer. */
export function cannotReach(server: string, error: Error): string {
  const { message } = error;
  const hint = isUntrusted(error) ? " (name its certificate authority in NODE_EXTRA_CA_CERTS)" : "";
  return `cannot reach ${server}: ${message === "ECONNREFUSED" ? "connection refused" : message}${hint}`;
}
