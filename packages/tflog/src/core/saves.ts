// A save of the state has a first line, and often no last. Each backend words its parts differently.

import type { EventBody } from "../events/events.ts";
import type { LineContext } from "../runs/lane.ts";
import { beginRead, beginTask, inOperation, noteBackend, ownWorkIn, sureIf } from "./tasks.ts";

const UPLOADS = new Set<unknown>(["S3.PutObject", "S3.CompleteMultipartUpload"]);
const DOWNLOADS = new Set<unknown>(["S3.HeadObject", "S3.GetObject"]);
const RELEASES_LOCK = new Set<unknown>(["S3.GetObject", "S3.DeleteObject", "DynamoDB.GetItem", "DynamoDB.DeleteItem"]);

export function beginSave(context: LineContext): void {
  const { run } = context;
  const sure = run !== undefined && (run.openVertices > 0 || run.liveProcesses > 0 || run.own?.locked);
  if (run?.own?.task) context.emit({ kind: "task" });
  context.emit({ kind: "save", ...sureIf(sure) });
  const own = ownWorkIn(context);
  if (own) Object.assign(own, { save: sureIf(sure), request: undefined });
}

/** Older versions and lower levels log nothing of a save before its upload. */
export function beginUpload(context: LineContext): void {
  const own = ownWorkIn(context);
  if (!own) return;
  if (!own.save || own.save.uploading) beginSave(context);
  if (own.save) own.save.uploading = true;
}

/** With no `status` there was no answer at all. */
export function noteUploadAnswer(context: LineContext, status: number | undefined): void {
  const save = ownWorkIn(context)?.save;
  if (!save) return;
  const accepted = status !== undefined && status < 300;
  // The next upload is another try within this save.
  Object.assign(save, { uploading: accepted || undefined, uploaded: accepted || undefined, answered: true });
  context.emit(
    accepted ? { kind: "save_end" } : { kind: "save_end", refusal: status ? `HTTP ${status}` : "no answer" },
  );
}

/** OpenTofu's S3 backend logs its requests and nothing else, so what they are for is told from their order. */
export function beforeBackendCall({ operation }: Extract<EventBody, { kind: "http" }>, context: LineContext): void {
  const own = ownWorkIn(context);
  if (!own) return;
  noteBackend(context, "s3");
  if (own.task === "state_lock") own.locked = true;
  const unlocking = own.locked && RELEASES_LOCK.has(operation);
  if (unlocking && (own.save?.answered || own.task === "plan_render")) beginTask(context, "state_unlock", false);
  if (own.save && UPLOADS.has(operation)) own.save.sure = true;
  if (DOWNLOADS.has(operation) && !own.task && !own.save && !inOperation(context)) beginRead(context);
  own.request = { sure: true };
}

export function afterBackendCall(call: Extract<EventBody, { kind: "http_end" }>, context: LineContext): void {
  const own = ownWorkIn(context);
  if (!own?.backend || call.provider !== undefined) return;
  own.request = undefined;
  if (UPLOADS.has(call.operation)) noteUploadAnswer(context, call.status);
}
