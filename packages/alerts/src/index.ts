export { createNotifier } from "./create-notifier.ts";
export { ALERT_EVENT_PREFIX } from "./ledger.ts";
export { idOf as noticeId } from "./message.ts";
export { ALERT_KINDS, isFresh, type Notice } from "./notice.ts";
export { type KeptNotice, type NoticeCounts, type Notifier, type NotifierOptions, openNotifier } from "./notifier.ts";
export { DEFAULT_THRESHOLDS, type Thresholds } from "./thresholds.ts";
export { finish, firingIn, inspect, startWatch, type Watch } from "./watch.ts";
export type { WebhookFormat } from "./webhook.ts";
