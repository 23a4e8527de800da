import type { SpanBatch } from "@tfwalk/model";
import { countSpans } from "./count.ts";

const MAX_REQUEST_CHARACTERS = 32 * 1024 * 1024;

/** PowerShell's `>` saves as UTF-16. */
function decoderFor(head: Uint8Array): InstanceType<typeof TextDecoder> {
  if (head[0] === 0xff && head[1] === 0xfe) return new TextDecoder("utf-16le");
  return new TextDecoder(head[0] === 0xfe && head[1] === 0xff ? "utf-16be" : "utf-8");
}

/** Whether a file that begins with these bytes is OTLP/JSON, and not a log. */
export function isSavedTrace(head: Uint8Array): boolean {
  return /^[\s[]*\{\s*"(resourceSpans|tfwalk)"/.test(decoderFor(head).decode(head.subarray(0, 256)));
}

/** Requests as text, and the line where each begins. One ends at a line's end, or at `}` in the margin if indented. */
async function* requestTexts(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<[string, number, whole: boolean]> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let request = "";
  let line = "";
  let lineNumber = 1;
  let firstLine = 1;
  for await (const chunk of chunks) {
    decoder ??= decoderFor(chunk);
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
    const tail = pieces.pop();
    for (const piece of pieces) {
      line += piece;
      const indented = request ? !/^[}\]]/.test(line) : /^\s*[{[]\s*$/.test(line);
      request += line;
      line = "";
      lineNumber++;
      if (indented) continue;
      if (request.trim()) yield [request, firstLine, true];
      request = "";
      firstLine = lineNumber;
    }
    line += tail;
    if (request.length + line.length > MAX_REQUEST_CHARACTERS) {
      throw new Error(`the request at line ${firstLine} is over the limit of ${MAX_REQUEST_CHARACTERS >> 20} MiB`);
    }
  }
  if ((request + line).trim()) yield [request + line, firstLine, false];
}

export interface ReadOptions {
  /** Requests without this text, such as a run's id, are passed over unread. */
  mentioning?: string;
  /** `encodeLines` wrote it, where nobody edits it. Its side fields are then left to the checksum of their gzip. */
  isOwn?: boolean;
}

/** Reads OTLP/JSON export requests. A last one that was cut off, as by a full disk, is left out with a warning. */
export async function* readTrace(
  chunks: AsyncIterable<Uint8Array>,
  warn: (message: string) => void,
  { mentioning = "", isOwn = false }: ReadOptions = {},
): AsyncGenerator<SpanBatch> {
  for await (const [text, line, whole] of requestTexts(chunks)) {
    if (!text.includes(mentioning)) continue;
    // The schemas take longer to load than a small log takes to trace. Not before the loop: the error of a stream
    // that nothing reads yet would end the process.
    const { decodeRequest } = await import("./decode.ts");
    let json: unknown;
    try {
      json = JSON.parse(text);
    } catch {
      if (whole) throw new Error(`line ${line} is not JSON`);
      warn(`the last request, at line ${line}, is cut off and was left out`);
      return;
    }
    try {
      // `jq --slurp` gathers the requests in a list.
      for (const request of [json].flat()) yield* decodeRequest(request, isOwn);
    } catch (cause) {
      throw new Error(`the request at line ${line} cannot be read: ${(cause as Error).message}`, { cause });
    }
  }
}

/** How many spans each request holds. It throws at one that cannot be read. */
export async function* countTrace(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<number> {
  for await (const [text] of requestTexts(chunks)) yield* [JSON.parse(text)].flat().map(countSpans);
}
