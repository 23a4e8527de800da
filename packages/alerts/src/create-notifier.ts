import { traceLink } from "@tfwalk/model";
import { type Notifier, openNotifier } from "./notifier.ts";
import type { NoticeOptions } from "./options.ts";

export function createNotifier(
  options: NoticeOptions & { traceUrl?: string },
  writeLine: (line: string) => void,
): Notifier {
  const { alertWebhook, alertFormat = "json", traceUrl } = options;
  return openNotifier({
    writeLine,
    traceUrlOf: (traceId) => traceLink(traceUrl, traceId),
    webhook: alertWebhook ? { url: alertWebhook, format: alertFormat } : undefined,
  });
}
