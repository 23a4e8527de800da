import { promisify } from "node:util";
import { gzip, gzipSync, unzip, unzipSync } from "node:zlib";
import kafkajs from "kafkajs";
// @ts-expect-error kafkajs has no types for its internals.
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";

// kafkajs 2.2.4 re-arms a 1 ms timer on every connection even when nothing is queued, which costs 5% of a core.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) schedule.call(this);
};

// Most batches are small, and to hand one to another thread costs more than to compress it.
const SMALL_BYTES = 64 * 1024;
const gzipCodec = {
  compress: async ({ buffer }: { buffer: Buffer }) =>
    buffer.length < SMALL_BYTES ? gzipSync(buffer) : promisify(gzip)(buffer),
  decompress: async (buffer: Buffer) => (buffer.length < SMALL_BYTES ? unzipSync(buffer) : promisify(unzip)(buffer)),
};
kafkajs.CompressionCodecs[kafkajs.CompressionTypes.GZIP] = () => gzipCodec;
