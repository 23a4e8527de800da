export { createNotifier } from "./create-notifier.ts";
export { idOf as noticeId } from "./message.ts";
export { isFresh, type Notice } from "./notice.ts";
export { type KeptNotice, type NoticeCounts, type Notifier, type NotifierOptions, openNotifier } from "./notifier.ts";
export { placeOf } from "./place.ts";
export { withoutOthers } from "./rules/stall.ts";
export { DEFAULT_THRESHOLDS, type Thresholds } from "./thresholds.ts";
export { fireAgain, firingIn, inheritAlerts, type Watch } from "./watch.ts";
export type { WebhookFormat } from "./webhook.ts";
