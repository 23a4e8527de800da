// What one attempt at an API call says of retries. Alerts and reports each add these up in their own way.
import type { Span } from "./span.ts";

type Attempt = Pick<Span, "startUs" | "attributes">;

export const isThrottled = ({ attributes }: Attempt): boolean => attributes["terraform.throttled"] === true;

export const isRetry = ({ attributes }: Attempt): boolean =>
  (attributes["http.request.resend_count"] ?? 0) > 0 || attributes["terraform.backoff_ms"] !== undefined;

/** When the pause before this attempt began, which is when the attempt before it ended. */
export const pauseStartUs = ({ startUs, attributes }: Attempt): number =>
  startUs - Math.round((attributes["terraform.backoff_ms"] ?? 0) * 1000);

/** Whether the attempt's own time bought nothing. One that got no answer lasts until the next, pause and all. */
export function isWasted(attempt: Attempt): boolean {
  const status = attempt.attributes["http.response.status_code"];
  return isThrottled(attempt) || (isRetry(attempt) && (status === undefined || status >= 500));
}
