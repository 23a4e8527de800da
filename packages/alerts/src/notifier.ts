import QuickLRU from "quick-lru";
import { idOf, lineOf } from "./message.ts";
import { isFresh, type Notice } from "./notice.ts";
import { createWebhook, type WebhookOptions } from "./webhook.ts";

export interface NotifierOptions {
  /** Is given one line, with no newline. */
  writeLine(line: string): void;
  traceUrlOf?(traceId: string): string | undefined;
  webhook?: WebhookOptions;
}

/** How many notices met each fate. All but `stale` are about the webhook. */
export type NoticeCounts = Record<"delivered" | "failed" | "dropped" | "stale", number>;

export interface Notifier {
  /** Returns at once. `writtenAtMs` is when the log was last written to. */
  notify(notices: readonly Notice[], writtenAtMs: number): void;
  /** Gives the webhook this long to take what is waiting. */
  close(waitMs: number): Promise<void>;
  readonly counts: Readonly<NoticeCounts>;
}

export function openNotifier({ writeLine, traceUrlOf, webhook: target }: NotifierOptions): Notifier {
  const counts: NoticeCounts = { delivered: 0, failed: 0, dropped: 0, stale: 0 };
  /** Whether each notice seen lately was told. A rebalance replays records to the same process. */
  const told = new QuickLRU<string, boolean>({ maxSize: 10_000 });
  let warned = false;
  const webhook =
    target &&
    createWebhook(target, (delivery) => {
      counts[delivery.outcome] += 1;
      if (delivery.outcome !== "delivered" && !warned)
        writeLine(`The alert webhook missed a notice: ${delivery.reason}`);
      warned = delivery.outcome !== "delivered";
    });

  function isNews(notice: Notice, writtenAtMs: number): boolean {
    // Whoever heard it fire hears it resolve, however late. Only a process that did not see it fire goes by age.
    const firingTold = notice.status === "resolved" ? told.get(idOf({ ...notice, status: "firing" })) : undefined;
    return firingTold ?? isFresh(notice, writtenAtMs, Date.now());
  }

  return {
    counts,
    notify(notices, writtenAtMs) {
      for (const notice of notices) {
        if (told.has(idOf(notice))) continue;
        const news = isNews(notice, writtenAtMs);
        told.set(idOf(notice), news);
        if (!news) {
          counts.stale += 1;
          continue;
        }
        const message = { notice, traceUrl: traceUrlOf?.(notice.traceId) };
        writeLine(lineOf(message));
        webhook?.send(message);
      }
    },
    close: async (waitMs) => webhook?.close(waitMs),
  };
}
