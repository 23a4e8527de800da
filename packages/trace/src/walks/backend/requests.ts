// Core's own requests. Only OpenTofu, and a retry, log an answer; any other lasts until Terraform does something else.

import type { EventOf } from "@tfwalk/log";
import { noteProgress } from "../run/clock.ts";
import { extendTo, markInferred, markUnfinished, openSpan, send } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { backendParent, nameBackend } from "./state.ts";

export function beginRequest(
  assembly: Assembly,
  { method, host, backend: toBackend, sure, t }: EventOf<"request">,
): void {
  const { backend } = assembly;
  const parent = backendParent(assembly);
  // The methods for locking can be configured, as GitLab needs.
  const isOfLock = /^state_(?:un)?lock$/.test(parent.attributes["terraform.step"] ?? "") && !method.endsWith("LOCK");
  const subject = toBackend ? `state${isOfLock ? " lock" : ""}` : host;
  const name = [method, subject].filter(Boolean).join(" ");
  const span = openSpan(assembly, "http", name, parent, t, { "http.request.method": method });
  if (host) span.attributes["server.address"] = host;
  if (toBackend) nameBackend(assembly, span);
  if (backend.retried?.name === span.name) span.attributes["http.request.resend_count"] = backend.retried.count;
  backend.retried = undefined;
  // Another try within the same save.
  if (backend.save && method !== "GET") backend.save.span.error = undefined;
  if (!toBackend && !span.attributes["http.request.resend_count"]) noteProgress(assembly.clock, t);
  backend.request = { span, sure: sure ?? false };
  backend.lastRequest = span;
}

export function answerRequest(assembly: Assembly, { status, failed, t }: EventOf<"request_end">): void {
  const { backend } = assembly;
  const span = backend.request?.span;
  if (!span) return;
  if (status !== undefined) span.attributes["http.response.status_code"] = status;
  if (status === 429) span.attributes["terraform.throttled"] = true;
  if (failed || status === 429 || (status ?? 0) >= 500) {
    span.error = failed ? "no response" : String(status);
    backend.retried = { name: span.name, count: (span.attributes["http.request.resend_count"] ?? 0) + 1 };
  } else if (status === 401 || status === 403) {
    span.error = String(status);
  }
  endRequest(assembly, t);
}

export function endRequest(assembly: Assembly, timeUs: number, unfinished = false): void {
  const span = assembly.backend.request?.span;
  if (!span) return;
  assembly.backend.request = undefined;
  if (unfinished) markUnfinished(span);
  else if (span.error === undefined && span.attributes["http.response.status_code"] === undefined) markInferred(span);
  extendTo(span, timeUs);
  send(assembly, span);
}
