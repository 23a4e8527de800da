// @ts-expect-error kafkajs has no types for its internals.
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";

// kafkajs 2.2.4 re-arms a 1 ms timer on every connection even when nothing is queued, which costs 5% of a core.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) schedule.call(this);
};
