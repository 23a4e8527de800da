// Asking `tfwalk serve`.
import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { type HttpResponse, httpClient } from "@tfwalk/host/http";
import { cannotReach, routeAt, tokenFor } from "@tfwalk/host/server-access";
import { tellUser } from "@tfwalk/host/terminal";
import { PROOF_ROUTE, type Proof, proofOf, readToken, sessionKey, writtenAddress } from "./local-token.ts";
import { type Given, QueryError } from "./question.ts";

const WAIT_MS = 60_000;
const ANSWER_VERSION = 1;
const MAX_REASON_LENGTH = 500;

function addressOf(server: string, route: string, given: Given): URL {
  const rest = { ...given };
  const path = route.replace(/:(\w+)/g, (_, name: string) => {
    rest[name] = undefined;
    return encodeURIComponent(String(given[name]));
  });
  const url = routeAt(server, path);
  for (const [name, values] of Object.entries(rest)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
  }
  return url;
}

const jsonOf = async ({ body }: HttpResponse): Promise<object> => (await json(body).catch(() => undefined)) ?? {};

/** A token that a program gave, or else the state directory whose token serves where `TFWALK_TOKEN` is not set. */
type Access = { token?: string } | string;

async function refusal(response: HttpResponse, server: string, access?: Access): Promise<Error> {
  const { status, headers } = response;
  const { error } = (await jsonOf(response)) as { error?: unknown };
  if (status === 401 && typeof access === "object")
    return new QueryError(status, `${server} ${access.token ? "refused the token" : "needs a token"}`);
  if (status === 401) {
    const problem = process.env.TFWALK_TOKEN
      ? "refused the token in TFWALK_TOKEN"
      : "needs a token: set TFWALK_TOKEN, or use the state directory of that serve";
    return new QueryError(status, `${server} ${problem}`);
  }
  if (headers.location) return new Error(`${server} answered ${status}, a redirect. Give the server's own address`);
  if (typeof error !== "string") return new Error(`${server} answered ${status}, and not as tfwalk serve does`);
  const reason = error.slice(0, MAX_REASON_LENGTH);
  return new QueryError(status, status < 500 ? reason : `${server} answered ${status}: ${reason}`);
}

function request(server: string, route: string, given: Given, token?: string): Promise<HttpResponse> {
  const headers = { "accept-encoding": "gzip", ...(token && { authorization: `Bearer ${token}` }) };
  return httpClient(addressOf(server, route, given), WAIT_MS)
    .request(headers)
    .catch((error: Error) => {
      throw new Error(cannotReach(server, error), { cause: error });
    });
}

/** Where to ask, and with what: `TFWALK_TOKEN`, or else the token of the state directory if this is its serve. */
async function accessTo(server: string, state?: string): Promise<[server: string, token?: string]> {
  const given = tokenFor(server, (line) => tellUser(`warning: ${line}`));
  if (given) return [server, given];
  const [origin, token, nonce] = [writtenAddress(server, state), readToken(state), randomUUID()];
  if (!origin || !token) return [server];
  const answer = await request(origin, PROOF_ROUTE, { nonce });
  const { session = "", proof } = (await jsonOf(answer)) as Partial<Proof>;
  return proof === proofOf(token, session, origin, nonce) ? [origin, sessionKey(token, session)] : [server];
}

/** Rejects unless the answer is a success. */
export async function get(server: string, route: string, given: Given = {}, access?: Access): Promise<HttpResponse> {
  const [address, token] = typeof access === "object" ? [server, access.token] : await accessTo(server, access);
  const response = await request(address, route, given, token);
  if (response.status >= 300) throw await refusal(response, server, access);
  return response;
}

export async function getJson<Answer>(server: string, route: string, given: Given, access?: Access): Promise<Answer> {
  const response = await get(server, route, given, access);
  const answer = (await jsonOf(response)) as { version?: unknown };
  if (answer.version === ANSWER_VERSION) return answer as Answer;
  throw new Error(
    typeof answer.version === "number"
      ? `${server} answers in format ${answer.version}, and this tfwalk reads ${ANSWER_VERSION}`
      : `${server} did not answer as tfwalk serve does`,
  );
}
