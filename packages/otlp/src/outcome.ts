export type SendOutcome =
  /** `rejected` counts spans that the backend left out of a request that it took. It does not say which. */
  | { status: "accepted"; rejected: number; reason?: string }
  | { status: "too_large"; reason: string }
  /** The backend finds fault with the data, so sending it again cannot help. */
  | { status: "refused"; reason: string }
  | { status: "retry"; reason: string };

const GRPC_INVALID_ARGUMENT = 3;
const GRPC_RESOURCE_EXHAUSTED = 8;

/** A wrong key or path (401, 403, 404) is not the data's fault: someone can mend it while the spans wait. */
export function outcomeOf(error: (Error & { code?: unknown }) | undefined): SendOutcome {
  const code = error?.code;
  if (typeof code === "number" && code >= 100) {
    const reason = `HTTP ${code}`;
    if (code === 413) return { status: "too_large", reason };
    return { status: code === 400 || code === 422 ? "refused" : "retry", reason };
  }
  const message = error?.message.includes("retryable status") ? "busy: HTTP 429, 502, 503 or 504" : error?.message;
  const reason = (typeof code === "string" ? code : message || "no reason given").slice(0, 200);
  if (code === GRPC_INVALID_ARGUMENT) return { status: "refused", reason };
  // Rate limits use this code too.
  if (code === GRPC_RESOURCE_EXHAUSTED && /larger than max|too large/i.test(reason)) {
    return { status: "too_large", reason };
  }
  return { status: "retry", reason };
}
