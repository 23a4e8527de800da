// OpenTelemetry reads the variables and encodes. Its HTTP transport is not used: that one keeps the status, the body
// and Retry-After of a 429 or 503 to itself, and retries by a policy of its own.
import { once } from "node:events";
import { type Agent, type IncomingMessage, request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { convertLegacyHttpOptions } from "@opentelemetry/otlp-exporter-base/node-http";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import { getStreamAsBuffer, MaxBufferError } from "get-stream";
import { readableSpans } from "../readable-span.ts";
import type { OtlpTarget } from "../target.ts";
import { type HttpAnswer, outcomeOfAnswer } from "./http-answer.ts";
import type { Sender } from "./sender.ts";

const MAX_ANSWER_BYTES = 4 * 2 ** 20;
/** A longer timer fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

function startOf(error: unknown): Buffer {
  if (error instanceof MaxBufferError) return (error as MaxBufferError & { bufferedData: Buffer }).bufferedData;
  throw error;
}

export async function httpSender(target: OtlpTarget): Promise<Sender> {
  const json = target.protocol === "http/json";
  const serializer = json ? JsonTraceSerializer : ProtobufTraceSerializer;
  const settings = convertLegacyHttpOptions({ url: target.url }, "TRACES", "v1/traces", {
    "Content-Type": json ? "application/json" : "application/x-protobuf",
  });
  const url = new URL(settings.url);
  const agent = (await settings.agentFactory(url.protocol)) as Agent;
  const packed = settings.compression === "gzip";
  const headers = {
    "User-Agent": "tfwalk",
    ...(await settings.headers()),
    ...(packed && { "Content-Encoding": "gzip" }),
  };
  const timeoutMs = Math.min(Math.ceil(settings.timeoutMillis), MAX_TIMEOUT_MS);

  async function post(body: Uint8Array, signal: AbortSignal): Promise<HttpAnswer> {
    const open = url.protocol === "https:" ? tlsRequest : plainRequest;
    const request = open(url, { method: "POST", headers, agent, signal });
    // A backend may answer, and hang up, before it has read the whole request.
    request.on("error", () => {}).end(body);
    let response: IncomingMessage;
    try {
      [response] = await once(request, "response");
    } catch (error) {
      // A connection that was kept open may be closed just as it is used. That is no outage.
      if (request.reusedSocket && (error as NodeJS.ErrnoException).code === "ECONNRESET") return post(body, signal);
      throw error;
    }
    const answer = await getStreamAsBuffer(response, { maxBuffer: MAX_ANSWER_BYTES }).catch(startOf);
    return { status: response.statusCode ?? 0, headers: response.headers, body: answer };
  }

  return {
    async send(batches) {
      const encoded = serializer.serializeRequest(readableSpans(batches)) ?? new Uint8Array();
      const body = packed ? await promisify(gzip)(encoded) : encoded;
      const timeout = AbortSignal.timeout(timeoutMs);
      return post(body, timeout).then(
        (answer) => outcomeOfAnswer(answer, serializer.deserializeResponse),
        (error: NodeJS.ErrnoException) => ({
          status: "retry",
          reason: timeout.aborted ? `no answer in ${timeoutMs / 1000}s` : (error.code ?? error.message),
        }),
      );
    },
  };
}
