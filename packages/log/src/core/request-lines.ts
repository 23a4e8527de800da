// Core's own HTTP requests: the http backend's, and those to registries and mirrors. Only their hosts are kept.

import { hostOf } from "../http/facts.ts";
import type { LineContext, MessageReader } from "../runs/log-stream.ts";
import type { OwnWork } from "../runs/own-work-state.ts";
import { stateHash, withoutCredentials } from "../scrub/state-hash.ts";
import { inferDownload } from "./package-lines.ts";
import { beginUpload, noteUploadAnswer } from "./saves.ts";
import {
  beginLock,
  beginRead,
  beginTask,
  endTask,
  inOperation,
  locateState,
  noteBackend,
  noteRefusal,
  ownWorkIn,
  readsOtherState,
  sureIf,
  withdrawRefusal,
} from "./tasks.ts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "LOCK", "UNLOCK"];
const REGISTRY_PATH =
  /\/(?:versions|download(?:\/\w+\/\w+)?|index\.json|\d[\w.+-]*\.json|terraform\.json|[^/]*SHA256SUMS[^/]*|[^/]*\.zip)$/;
const PROVIDER_PATH = /\/providers\/|\/index\.json$/;
const RETRIED_STATUS = / \(status: (\d{3})\): retrying in /;

function askRegistry(url: string, context: LineContext, announced: boolean): void {
  const own = ownWorkIn(context);
  const { run } = context;
  if (!own || !run) return;
  if (PROVIDER_PATH.test(url)) endTask(context, "module_install");
  inferDownload(url, context);
  // At trace level an install always logs what came of it.
  const sure = sureIf(run.level === "trace" && (run.command === "init" || run.command === "get"));
  context.emit({ kind: "request", method: "GET", host: hostOf(url, context.scrub), ...sure });
  own.request = { ...sure, ...(announced && { announced }), endsAtNextLine: true };
  own.purpose = undefined;
}

/** The methods for locking can be configured, as GitLab needs. */
function purposeOf(method: string, path: string, own: OwnWork, walked: boolean): "lock" | "unlock" | "read" | "upload" {
  if (method === "GET") return "read";
  if (method === "UNLOCK" || method === "DELETE" || (own.locked && walked && path.endsWith("/unlock"))) return "unlock";
  return method === "LOCK" || own.task === "state_lock" || (!own.save && !walked && path.endsWith("lock"))
    ? "lock"
    : "upload";
}

function askBackend(method: string, url: string, path: string, own: OwnWork, context: LineContext): void {
  const answerWillBeLogged = sureIf(own.request?.announced && own.request.sure);
  noteBackend(context, "http");
  // A lock may have another address.
  if (method === "GET" && inOperation(context))
    locateState(context, () => stateHash("http", { address: withoutCredentials(url) }));
  const purpose = purposeOf(method, path, own, context.run?.lastWalk !== undefined && context.run.lastWalk !== "init");
  const traced = context.run?.level === "trace" && inOperation(context);
  if (purpose !== "unlock") withdrawRefusal(context);
  if (purpose === "lock") {
    own.locked = true;
    beginLock(context);
  } else if (purpose === "unlock") {
    if (own.task !== "state_unlock") beginTask(context, "state_unlock", false);
    own.locked = undefined;
  } else if (purpose === "upload") {
    beginUpload(context);
  } else if (!own.save && !(traced && own.task === "state_read") && !readsOtherState(context)) {
    beginRead(context);
  }
  context.emit({ kind: "request", method, host: hostOf(url, context.scrub), backend: true, ...answerWillBeLogged });
  own.request = answerWillBeLogged;
  own.purpose = purpose === "upload" ? purpose : `state_${purpose}`;
}

function noteAnswer(status: number | undefined, context: LineContext): void {
  const own = ownWorkIn(context);
  if (!own) return;
  const { purpose } = own;
  own.request = undefined;
  context.emit(status === undefined ? { kind: "request_end", failed: true } : { kind: "request_end", status });
  // That there is no state yet is found out from a 404.
  const refused = status === undefined || (status >= 400 && !(status === 404 && purpose === "state_read"));
  if (purpose === "upload" || (refused && own.save)) noteUploadAnswer(context, status);
  else if (refused && purpose) noteRefusal(context, purpose, status);
}

function readRequest(method: string, rest: string, context: LineContext): void {
  const own = ownWorkIn(context);
  if (!own) return;
  const url = `http${rest.split(" ", 1)[0]?.replace(/:$/, "")}`;
  const path = url.split("?", 1)[0] ?? "";
  const status = RETRIED_STATUS.exec(rest)?.[1];
  if (rest.includes(" request failed: ")) {
    noteAnswer(undefined, context);
    return;
  }
  if (status) noteAnswer(Number(status), context);
  // The next try has no line of its own, so it is taken to begin with the pause before it.
  if (method === "GET" && !inOperation(context) && REGISTRY_PATH.test(path)) askRegistry(url, context, true);
  else askBackend(method, url, path, own, context);
}

export const requestLines: Record<string, MessageReader> = {
  ...Object.fromEntries(
    METHODS.map((method): [string, MessageReader] => [
      `${method} http`,
      (rest, context) => readRequest(method, rest, context),
    ]),
  ),
  "Service discovery for ": (rest, context) => askRegistry(rest.slice(rest.lastIndexOf(" ") + 1), context, true),
  "HTTP client GET request to ": (rest, context) => {
    const request = ownWorkIn(context)?.request;
    if (request?.announced) request.announced = undefined;
    else if (!inOperation(context)) askRegistry(rest, context, false);
  },
  "Provider signed by ": (_, context) => context.emit({ kind: "request_end" }),
  // Only OpenTofu logs these two.
  "Executing HTTP remote state request": (_, context) => {
    const own = ownWorkIn(context);
    if (own) own.request = { sure: true, announced: true };
  },
  "HTTP remote state request for ": (rest, context) => {
    const status = / returned status code: (\d{3})$/.exec(rest)?.[1];
    if (!status) return;
    noteAnswer(Number(status), context);
    endTask(context, "state_unlock");
  },
};
