// A request's body, from the socket to its lines.
import type { IncomingMessage } from "node:http";
import { gunzipSync } from "node:zlib";
import { MAX_PACKED_BYTES, MAX_REQUEST_RECORDS, MAX_UNPACKED_BYTES } from "@tfwalk/stream/http-protocol";
import { refusal } from "../http/routes.ts";
import { LIMITS } from "./limits.ts";

export interface Body {
  bytes: Uint8Array;
  gzip: boolean;
  /** As the end of its gzip states it. No more than that is ever inflated. */
  unpackedBytes: number;
}

/** Plain data, since an error loses its class on the way to another process. */
export interface RefusedRequest {
  status: 400 | 413 | 429;
  message: string;
}

const LEAST_GZIP_BYTES = 18;
const NEWLINE = 10;
const NOT_GZIP = "The body is not one whole member of gzip.";

const tooLarge = (limit: number, when: string) =>
  refusal(413, `A request may have at most ${limit / 2 ** 20} MiB ${when}. Send less at once.`);

/** @param hold is told of each part that is kept in memory, and throws to refuse it */
export async function receive(request: IncomingMessage, hold: (bytes: number) => void): Promise<Body> {
  const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
  if (encoding !== "gzip" && encoding !== "identity") throw refusal(415, "The Content-Encoding may only be gzip.");
  if (Number(request.headers["content-length"]) > MAX_PACKED_BYTES) throw tooLarge(MAX_PACKED_BYTES, "as it is sent");

  // One buffer, since a body that comes a byte at a time would take a hundred times its size as a list of parts.
  let [bytes, length] = [Buffer.alloc(0), 0];
  const paused = setTimeout(() => request.destroy(), LIMITS.pauseMs);
  try {
    for await (const part of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      paused.refresh();
      if (length + part.length > MAX_PACKED_BYTES) throw tooLarge(MAX_PACKED_BYTES, "as it is sent");
      hold(part.length);
      if (length + part.length > bytes.length) bytes = Buffer.concat([bytes], 2 * length + part.length);
      length += part.copy(bytes, length);
    }
  } catch (error) {
    throw request.errored || request.readableAborted ? refusal(400, "The body was cut short.") : error;
  } finally {
    clearTimeout(paused);
  }

  const gzip = encoding === "gzip" && length > 0;
  if (gzip && length < LEAST_GZIP_BYTES) throw refusal(400, NOT_GZIP);
  const unpackedBytes = gzip ? bytes.readUInt32LE(length - 4) : length;
  if (unpackedBytes > MAX_UNPACKED_BYTES) throw tooLarge(MAX_UNPACKED_BYTES, "once it is unpacked");
  // A view would take all of its buffer along to the worker.
  return { bytes: new Uint8Array(bytes.subarray(0, length)), gzip, unpackedBytes };
}

export function linesOf({ bytes, gzip, unpackedBytes }: Body): Buffer[] | RefusedRequest {
  let text: Buffer;
  try {
    text = gzip ? gunzipSync(bytes, { maxOutputLength: Math.max(1, unpackedBytes) }) : Buffer.from(bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE") return { status: 400, message: NOT_GZIP };
    return { status: 413, message: "The body unpacks to more than its end states. Send one member of gzip." };
  }
  const lines: Buffer[] = [];
  for (let from = 0; from < text.length; ) {
    if (lines.length === MAX_REQUEST_RECORDS)
      return { status: 413, message: `A request may have at most ${MAX_REQUEST_RECORDS} lines. Send less at once.` };
    const end = text.indexOf(NEWLINE, from);
    lines.push(text.subarray(from, end < 0 ? undefined : end));
    from = end < 0 ? text.length : end + 1;
  }
  return lines.filter((line) => line.length > 0);
}
