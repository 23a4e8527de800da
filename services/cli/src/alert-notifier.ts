import { type Notifier, openNotifier } from "@tfwalk/alerts";
import type { NoticeOptions } from "./alert-flags.ts";
import { traceLink } from "./output-flags.ts";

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
