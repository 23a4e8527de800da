import { traceLink } from "@tfwalk/model";
import { audiencesOf } from "./audience.ts";
import { type Notifier, type NotifierOptions, openNotifier } from "./notifier.ts";
import type { NoticeOptions } from "./options.ts";

export function createNotifier(
  options: NoticeOptions & { traceUrl?: string },
  writeLine: (line: string) => void,
  knowledge: Pick<NotifierOptions, "firing" | "holderOf"> = {},
): Notifier {
  const { traceUrl, pageUrl } = options;
  return openNotifier({
    writeLine,
    ...knowledge,
    pageUrl,
    traceUrlOf: (traceId) => traceLink(traceUrl, traceId),
    webhooks: audiencesOf(options),
  });
}
