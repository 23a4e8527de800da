import kafkajs from "kafkajs";
// @ts-expect-error kafkajs has no types for its internals.
import Authenticator from "kafkajs/src/broker/saslAuthenticator/index.js";
// @ts-expect-error kafkajs has no types for its internals.
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";
import { CODECS } from "./codecs.ts";

// kafkajs 2.2.4 re-arms a 1 ms timer on every connection even when nothing is queued, which costs 5% of a core.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) schedule.call(this);
};

// After a login has failed, as for want of a token, kafkajs begins the next on the same connection. Brokers refuse that.
const { authenticate } = Authenticator.prototype;
Authenticator.prototype.authenticate = async function (this: { connection: { disconnect(): Promise<void> } }) {
  try {
    await authenticate.call(this);
  } catch (error) {
    await this.connection.disconnect();
    throw error;
  }
};

for (const [name, codec] of Object.entries(CODECS)) {
  kafkajs.CompressionCodecs[kafkajs.CompressionTypes[name as keyof typeof CODECS]] = () => codec;
}
