import { covers } from "@tfwalk/model/grant";
import { idOf, lineOf, type Message, pageLink } from "@tfwalk/present/notices";
import { isFresh, type Notice } from "@tfwalk/trace/alerts";
import QuickLRU from "quick-lru";
import { type Audience, hearing } from "./audience.ts";
import { type HolderOf, Holders } from "./holders.ts";
import { createWebhook, type Delivery, type WebhookOptions } from "./webhook.ts";

export interface NotifierOptions {
  /** Is given one line, with no newline. */
  writeLine(line: string): void;
  traceUrlOf?(traceId: string): string | undefined;
  /** Of the page of `serve`. */
  pageUrl?: string;
  holderOf?: HolderOf;
  webhooks?: (Audience & WebhookOptions)[];
  /**
   * For a process whose runs come from and go to others: the alerts of its runs that are firing, and whether each was
   * news when it fired. By default, those that this notifier has told and not seen resolve.
   */
  firing?(): { notice: Notice; wasNews: boolean }[];
}

/** A notice that is stored until it has been delivered. */
export interface KeptNotice {
  notice: Notice;
  writtenAtMs: number;
  /** It is by this time that the notice is news or not, however long it has waited since. */
  raisedAtMs: number;
}

const KEPT_FOR_MS = 24 * 3_600_000;

/** How many notices met each fate; one may be `postponed` many times. All but `stale` are about a webhook. */
export type NoticeCounts = Record<"delivered" | "failed" | "dropped" | "postponed" | "stale", number>;

export interface Notifier {
  /** Returns at once, and keeps trying for a day or until `close`. `writtenAtMs` is when the log was last written to. */
  notify(notices: readonly Notice[], writtenAtMs: number): void;
  /** Keeps trying for a day. Gives whether the notice is done with: not so if it is withdrawn, or at `close`. */
  notifyKept(kept: KeptNotice, withdrawn: AbortSignal): Promise<boolean>;
  /** Gives the webhooks this long to take what is waiting. */
  close(waitMs: number): Promise<void>;
  readonly counts: Readonly<NoticeCounts>;
}

export function openNotifier(options: NotifierOptions): Notifier {
  const { writeLine, traceUrlOf, pageUrl, holderOf, webhooks = [], firing } = options;
  const holders = new Holders(holderOf ?? (async () => undefined));
  const counts: NoticeCounts = { delivered: 0, failed: 0, dropped: 0, postponed: 0, stale: 0 };
  /** Whether each notice seen lately was told. A rebalance replays records to the same process. */
  const told = new QuickLRU<string, boolean>({ maxSize: 10_000 });
  /** A kept notice that was told may have been withdrawn since, and come back with its partition. */
  const doneWith = new QuickLRU<string, true>({ maxSize: 10_000 });
  const unresolved = new Map<string, Notice>();
  const messageOf = (notice: Notice): Message =>
    holders.named({
      notice,
      traceUrl: traceUrlOf?.(notice.traceId),
      pageUrl: pageLink(pageUrl, `runs/${notice.runId}`),
    });

  function reporterOf({ team }: Audience): (delivery: Delivery) => void {
    const name = team ? `The webhook of the team ${team}` : "The alert webhook";
    /** The kinds of failure that have been logged since the last delivery. */
    const warned = new Set<string>();
    return (delivery) => {
      counts[delivery.outcome] += 1;
      if (delivery.outcome === "delivered") return warned.clear();
      const failure = delivery.outcome === "postponed" ? "is failing, and notices wait for it" : "missed a notice";
      if (!warned.has(failure)) writeLine(`${name} ${failure}: ${delivery.reason}`);
      warned.add(failure);
    };
  }

  function stillFiring({ projects }: Audience): Message[] {
    const notices = firing
      ? firing().flatMap(({ notice, wasNews }) => ((told.get(idOf(notice)) ?? wasNews) ? notice : []))
      : [...unresolved.values()];
    return notices.filter(({ place }) => covers(projects, place.project)).map(messageOf);
  }
  // Each has a queue and a connection of its own, so one that is dead or slow holds up no other.
  const audiences = webhooks.map((audience) => ({
    ...audience,
    webhook: createWebhook(audience, { report: reporterOf(audience), firing: () => stillFiring(audience) }),
  }));

  function isNews({ notice, writtenAtMs, raisedAtMs }: KeptNotice): boolean {
    // Whoever heard it fire hears it resolve, however late. Only a process that did not see it fire goes by age.
    const firingTold = notice.status === "resolved" ? told.get(idOf({ ...notice, status: "firing" })) : undefined;
    return firingTold ?? isFresh(notice, writtenAtMs, raisedAtMs);
  }

  async function tell(raised: KeptNotice, withdrawn?: AbortSignal): Promise<boolean> {
    const { notice } = raised;
    const news = isNews(raised);
    told.set(idOf(notice), news);
    if (!news) {
      counts.stale += 1;
      return true;
    }
    if (notice.status === "resolved") unresolved.delete(notice.alertId);
    else if (!firing) unresolved.set(notice.alertId, notice);
    const lookingUp = holderOf && holders.lookUp(notice);
    if (lookingUp) await lookingUp;
    const message = messageOf(notice);
    writeLine(lineOf(message));
    const keeping = { untilMs: raised.raisedAtMs + KEPT_FOR_MS, withdrawn };
    const sent = hearing(audiences, notice.place.project).map(({ webhook }) => webhook.send(message, keeping));
    return (await Promise.all(sent)).every(Boolean);
  }

  return {
    counts,
    notify(notices, writtenAtMs) {
      for (const notice of notices) {
        if (!told.has(idOf(notice))) void tell({ notice, writtenAtMs, raisedAtMs: Date.now() });
      }
    },
    async notifyKept(kept, withdrawn) {
      if (doneWith.has(idOf(kept.notice))) return true;
      const done = await tell(kept, withdrawn);
      if (done) doneWith.set(idOf(kept.notice), true);
      return done;
    },
    async close(waitMs) {
      await holders.settled();
      await Promise.all(audiences.map(({ webhook }) => webhook.close(waitMs)));
    },
  };
}
