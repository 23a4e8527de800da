import { setTimeout as sleep } from "node:timers/promises";
import QuickLRU from "quick-lru";
import { alertmanagerBody } from "./formats/alertmanager.ts";
import { jsonBody } from "./formats/json.ts";
import { slackBody } from "./formats/slack.ts";
import type { Message } from "./message.ts";
import type { Poster, RetryPolicy } from "./post.ts";

const BODIES = { json: jsonBody, slack: slackBody, alertmanager: alertmanagerBody };
export type WebhookFormat = keyof typeof BODIES;

export interface WebhookOptions {
  url: string;
  format: WebhookFormat;
  retry?: RetryPolicy;
}

export type Delivery = { outcome: "delivered" } | { outcome: "failed" | "dropped"; reason: string };

export interface Webhook {
  /** Returns at once. Messages leave one at a time, so that no alert resolves before it has fired. */
  send(message: Message): void;
  close(waitMs: number): Promise<void>;
}

const DEFAULT_RETRY: RetryPolicy = { attempts: 5, firstPauseMs: 500, attemptTimeoutMs: 5000 };
export const MAX_QUEUED = 1000;

export function createWebhook(options: WebhookOptions, report: (delivery: Delivery) => void): Webhook {
  const stop = new AbortController();
  const postedAt = new QuickLRU<string, number>({ maxSize: 10_000 });
  let poster: Poster | undefined;
  let queue = Promise.resolve();
  let queued = 0;
  let closing: Promise<void> | undefined;

  async function deliver(message: Message): Promise<Delivery> {
    const { alertId, status } = message.notice;
    try {
      // Most runs raise nothing, and need not load an HTTP client.
      poster ??= (await import("./post.ts")).createPoster(options.url, options.retry ?? DEFAULT_RETRY, stop.signal);
      await poster.post(() => {
        const nowMs = Date.now();
        if (status === "firing") postedAt.set(alertId, nowMs);
        return BODIES[options.format](message, nowMs, postedAt.get(alertId));
      });
      return { outcome: "delivered" };
    } catch (error) {
      return { outcome: "failed", reason: stop.signal.aborted ? "not sent before exit" : (error as Error).message };
    }
  }

  return {
    send(message) {
      if (queued >= MAX_QUEUED) return report({ outcome: "dropped", reason: `${MAX_QUEUED} notices are waiting` });
      queued += 1;
      queue = queue.then(async () => {
        const delivery = await deliver(message);
        queued -= 1;
        report(delivery);
      });
    },
    close(waitMs) {
      closing ??= (async () => {
        await Promise.race([queue, sleep(waitMs, undefined, { signal: stop.signal })]);
        stop.abort();
        await queue;
      })();
      return closing;
    },
  };
}
