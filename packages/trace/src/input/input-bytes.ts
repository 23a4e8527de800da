import { once } from "node:events";
import { fstatSync } from "node:fs";
import { open } from "node:fs/promises";
import { createGunzip } from "node:zlib";
import type { TellUser } from "@tfwalk/host/terminal";

const READ_BYTES = 1 << 20;
/** Enough to tell gzip, a saved trace and a log apart, however a pipe cuts them. */
const HEAD_BYTES = 256;

/** Real logs unpack to between 5 and 50 times their size, and gzip cannot pass about 1,030. */
const MAX_GZIP_RATIO = 200;
const GZIP_FREE_BYTES = 64 << 20;
/** Bounds what one step of unpacking can give, to about 32 MiB. */
const GZIP_STEP_BYTES = 32 << 10;

/** A chunk holds only until the next is asked for. */
export type Chunks = AsyncGenerator<Uint8Array, void>;
export type Progress = (readBytes: number, totalBytes: number | undefined) => void;

/** A file's name, `-` for standard input, or a stream. */
export type Input = string | AsyncIterable<Uint8Array | string>;

async function* fileChunks(file: Input, onProgress?: Progress): Chunks {
  if (file === "-" || typeof file !== "string") {
    if (file === "-" && fstatSync(0).isDirectory()) throw new Error("it is a directory");
    let total = 0;
    for await (const piece of file === "-" ? process.stdin : file) {
      const chunk: Uint8Array = typeof piece === "string" ? Buffer.from(piece) : piece;
      yield chunk;
      total += chunk.length;
      onProgress?.(total, undefined);
    }
    return;
  }
  const handle = await open(file);
  try {
    const stats = await handle.stat();
    if (stats.isDirectory()) throw new Error("it is a directory");
    // One buffer fills while the other is parsed.
    let spare = Buffer.allocUnsafe(READ_BYTES);
    let reading = handle.read(Buffer.allocUnsafe(READ_BYTES));
    for (let total = 0; ; ) {
      const { buffer, bytesRead } = await reading;
      if (bytesRead === 0) return;
      reading = handle.read(spare);
      reading.catch(() => {});
      total += bytesRead;
      onProgress?.(total, stats.size || undefined);
      yield buffer.subarray(0, bytesRead);
      spare = buffer;
    }
  } finally {
    await handle.close();
  }
}

/** The first bytes, and all the chunks again. */
export async function peek(chunks: Chunks, bytes = HEAD_BYTES): Promise<{ head: Buffer; chunks: Chunks }> {
  const pieces: Buffer[] = [];
  for (let length = 0; length < bytes; ) {
    const next = await chunks.next();
    if (next.done) break;
    pieces.push(Buffer.from(next.value));
    length += next.value.length;
  }
  const head = Buffer.concat(pieces);
  async function* again(): Chunks {
    try {
      yield head.subarray(0, 0);
      yield head;
      yield* chunks;
    } finally {
      await chunks.return();
    }
  }
  const all = again();
  // A generator that was never started would skip its `finally` when it is closed, and leave the file open.
  await all.next();
  return { head, chunks: all };
}

/** Driven by hand, not piped: a stream that fails throws away what it had already unpacked. */
async function* gunzipped(packed: Chunks, warn: TellUser): Chunks {
  const gunzip = createGunzip({ chunkSize: READ_BYTES });
  const ready: Buffer[] = [];
  let unpackedBytes = 0;
  let fault: Error | undefined;
  let stepDone = (): void => {};
  gunzip.on("data", (chunk: Buffer) => {
    ready.push(chunk);
    unpackedBytes += chunk.length;
  });
  const closed = once(gunzip, "close").then(
    () => stepDone(),
    (error: Error) => {
      fault = error;
      stepDone();
    },
  );
  try {
    reading: for await (const chunk of packed) {
      for (let at = 0; at < chunk.length; at += GZIP_STEP_BYTES) {
        if (gunzip.destroyed) break reading;
        const step = new Promise<void>((resolve) => {
          stepDone = resolve;
          gunzip.write(chunk.subarray(at, at + GZIP_STEP_BYTES), () => resolve());
        });
        // Another thread unpacks this step while the one before is parsed.
        yield* ready.splice(0);
        await step;
        if (unpackedBytes > GZIP_FREE_BYTES && unpackedBytes > gunzip.bytesWritten * MAX_GZIP_RATIO) {
          throw new Error(
            `it unpacks to over ${MAX_GZIP_RATIO} times its size, like a gzip bomb. If it is a real log, unpack it first`,
          );
        }
      }
      yield* ready.splice(0);
    }
    if (!gunzip.destroyed) gunzip.end();
    await closed;
    yield* ready.splice(0);
    if (!fault) return;
    const cutOff = (fault as NodeJS.ErrnoException).code === "Z_BUF_ERROR" && unpackedBytes > 0;
    if (!cutOff) throw new Error(`the gzip data is damaged (${fault.message})`);
    warn("the gzip data is cut off; what is there was read");
  } finally {
    gunzip.destroy();
  }
}

/** The content of an input, unpacked if it is gzip, whatever its name. */
export async function openInput(file: Input, warn: TellUser, onProgress?: Progress): ReturnType<typeof peek> {
  const raw = await peek(fileChunks(file, onProgress));
  return raw.head[0] === 0x1f && raw.head[1] === 0x8b ? peek(gunzipped(raw.chunks, warn)) : raw;
}
