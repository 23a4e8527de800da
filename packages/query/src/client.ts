// Asking `tfwalk serve`.
import { reasonOf } from "@tfwalk/service/terminal";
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
  // A proxy may serve it under a prefix.
  const url = new URL(`.${path}`, server.replace(/\/*$/, "/"));
  for (const [name, values] of Object.entries(rest)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
  }
  return url;
}

async function refusal(response: Response, server: string): Promise<Error> {
  const { status, headers } = response;
  if (status === 401) {
    const problem = process.env.TFWALK_TOKEN ? "refused the token in TFWALK_TOKEN" : "needs a token: set TFWALK_TOKEN";
    return new QueryError(status, `${server} ${problem}`);
  }
  if (headers.has("location")) return new Error(`${server} answered ${status}, a redirect. Name the server itself`);
  const { error } = ((await response.json().catch(() => undefined)) ?? {}) as { error?: unknown };
  if (typeof error !== "string") return new Error(`${server} answered ${status}, and not as tfwalk serve does`);
  const reason = error.slice(0, MAX_REASON_LENGTH);
  return new QueryError(status, status < 500 ? reason : `${server} answered ${status}: ${reason}`);
}

/** Rejects unless the answer is a success. */
export async function get(server: string, route: string, given: Given = {}): Promise<Response> {
  const token = process.env.TFWALK_TOKEN?.trim();
  // The error that fetch has for it would quote the token.
  if (token && /[^ -~]/.test(token)) throw new Error("TFWALK_TOKEN may hold only printable ASCII");
  const response = await fetch(addressOf(server, route, given), {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    redirect: "manual",
    signal: AbortSignal.timeout(WAIT_MS),
  }).catch((error: Error) => {
    const reason = error.name === "TimeoutError" ? `no answer in ${WAIT_MS / 1000} s` : reasonOf(error.cause ?? error);
    throw new Error(`cannot reach ${server}: ${reason || "connection refused"}`, { cause: error });
  });
  if (!response.ok) throw await refusal(response, server);
  return response;
}

export async function getJson<Answer>(server: string, route: string, given?: Given): Promise<Answer> {
  const response = await get(server, route, given);
  const answer = (await response.json().catch(() => undefined)) as { version?: unknown } | undefined;
  if (answer?.version === ANSWER_VERSION) return answer as Answer;
  throw new Error(
    typeof answer?.version === "number"
      ? `${server} answers in format ${answer.version}, and this tfwalk reads ${ANSWER_VERSION}`
      : `${server} did not answer as tfwalk serve does`,
  );
}
