import type { WebhookFormat } from "@tfwalk/present/notices";
import { DEFAULT_THRESHOLDS, type Thresholds } from "@tfwalk/trace/alerts/thresholds";

export type SlowInit = Pick<Thresholds, "slowInitMs" | "slowInitMsByProvider">;
export type Stalled = Pick<Thresholds, "stalledMs" | "stalledMsByType">;

export interface ThresholdOptions {
  slowProviderInit?: SlowInit;
  stalled?: Stalled;
  throttled?: number;
  throttledMin?: number;
}

export interface TeamWebhook {
  team: string;
  projects: string[];
  url: string;
  /** By default, that of `--alert-format`. */
  format?: WebhookFormat;
}

export interface NoticeOptions {
  alertWebhook?: string;
  alertFormat?: WebhookFormat;
  teamWebhooks?: TeamWebhook[];
  /** Where people reach the page of `serve`. */
  pageUrl?: string;
}

export function thresholdsOf(options: ThresholdOptions): Thresholds {
  return {
    ...DEFAULT_THRESHOLDS,
    ...options.slowProviderInit,
    ...options.stalled,
    throttledShare: options.throttled ?? DEFAULT_THRESHOLDS.throttledShare,
    throttledMinMs: options.throttledMin ?? DEFAULT_THRESHOLDS.throttledMinMs,
  };
}
