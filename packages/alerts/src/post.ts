import { unescape as decode } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { EnvHttpProxyAgent, request } from "undici";

export interface RetryPolicy {
  attempts: number;
  /** The pause before the second attempt. Each later one is twice as long, and all have jitter. */
  firstPauseMs: number;
  attemptTimeoutMs: number;
}

const MAX_RETRY_AFTER_MS = 30_000;

/** Why a post failed. Errors from the network layer quote the URL, which is a secret, so only their code is kept. */
class PostError extends Error {
  retryAfterMs = 0;
  mayPass = true;
}

const mayPass = (error: unknown): error is PostError => error instanceof PostError && error.mayPass;

function networkError(error: unknown): PostError {
  const { name, code } = error as { name?: string; code?: unknown };
  if (name === "TimeoutError") return new PostError("no answer");
  return new PostError(typeof code === "string" ? code : "network error");
}

/** `reason` is safe to log. `mayPass` is false for a refusal that the same post would meet again. */
export type PostResult = { taken: true } | { taken: false; reason: string; mayPass: boolean };

export interface Poster {
  /** `body` is asked for at each attempt. No attempt is begun after `withdrawn`. */
  post(body: () => unknown, withdrawn?: AbortSignal): Promise<PostResult>;
}

/** Posts JSON, through the proxy that the environment names if any, until the signal aborts. */
export function createPoster(address: string, policy: RetryPolicy, stop: AbortSignal): Poster {
  const url = new URL(address);
  const headers: Record<string, string> = { "content-type": "application/json", "user-agent": "tfwalk" };
  if (url.username || url.password) {
    headers.authorization = `Basic ${Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64")}`;
    url.username = url.password = "";
  }
  const dispatcher = new EnvHttpProxyAgent({ connect: { timeout: policy.attemptTimeoutMs } });
  stop.addEventListener("abort", () => dispatcher.destroy().catch(() => {}));

  async function attempt(body: string): Promise<void> {
    const timeout = AbortSignal.timeout(policy.attemptTimeoutMs);
    const response = await request(url, { method: "POST", headers, body, dispatcher, signal: timeout }).catch(
      (error) => {
        throw networkError(error);
      },
    );
    await response.body.dump().catch(() => {});
    const status = response.statusCode;
    if (status >= 200 && status < 300) return;
    const error = new PostError(`HTTP ${status}`);
    error.mayPass = status >= 500 || status === 408 || status === 429;
    error.retryAfterMs = Math.min(Number(response.headers["retry-after"]) * 1000 || 0, MAX_RETRY_AFTER_MS);
    throw error;
  }

  async function post(body: () => unknown, withdrawn?: AbortSignal): Promise<PostResult> {
    const signal = withdrawn ? AbortSignal.any([stop, withdrawn]) : stop;
    try {
      await pRetry(() => attempt(JSON.stringify(body())), {
        retries: policy.attempts - 1,
        minTimeout: policy.firstPauseMs,
        randomize: true,
        signal,
        shouldRetry: ({ error }) => mayPass(error),
        async onFailedAttempt({ error, retriesLeft }) {
          if (retriesLeft > 0 && mayPass(error) && error.retryAfterMs > 0) {
            await sleep(error.retryAfterMs, undefined, { signal });
          }
        },
      });
      return { taken: true };
    } catch (error) {
      return { taken: false, reason: (error as Error).message, mayPass: mayPass(error) };
    }
  }

  return { post };
}
