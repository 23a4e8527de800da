// A chunk is lines of a saved trace, compressed. So it has that format's version, and its reader.
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { brotliCompress, brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { SpanBatch } from "@tfwalk/model";
import { readTrace } from "@tfwalk/trace/otlp";

const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 }, chunkSize: 256 * 1024 };
/** An open run's spans come a few at a time. For those, a stream and a turn in another thread cost more than the work. */
const SMALL_LENGTH = 32 * 1024;

export const pack = async (text: string): Promise<Buffer> =>
  text.length < SMALL_LENGTH
    ? brotliCompressSync(text, { ...QUICKLY, chunkSize: SMALL_LENGTH / 8 })
    : promisify(brotliCompress)(text, QUICKLY);

/** Decoding what it gives takes ten times as long, and cannot leave this thread either. So others get a turn first. */
export async function unpack(packed: ArrayBuffer | Buffer): Promise<Buffer> {
  const isSmall = packed.byteLength < SMALL_LENGTH / 8;
  if (!isSmall) await setImmediate();
  return brotliDecompressSync(packed, isSmall ? {} : { chunkSize: 512 * 1024 });
}

export function batchesIn(chunk: ArrayBuffer | Buffer): AsyncGenerator<SpanBatch> {
  async function* bytes() {
    yield await unpack(chunk);
  }
  return readTrace(
    bytes(),
    (problem) => {
      throw new Error(problem);
    },
    { isOwn: true },
  );
}
