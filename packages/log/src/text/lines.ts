import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { LIMITS, UnreadableLogError } from "../limits.ts";

type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export interface LinePosition {
  /** Bytes before the first line that has not been read whole. */
  offset: number;
  lines: number;
  cutLines: number;
  /** Characters since the last log line. */
  sinceRecord: number;
  /** Counted until the first log line, and absent after it. */
  zeroBytes?: number;
  encoding?: Encoding;
}

/** Takes the line `text[start, end)`, and says whether it was part of the log. */
export type LineHandler = (text: string, start: number, end: number) => boolean;

/** Is offered each uncoloured line of UTF-8 first, as text and as bytes. It answers as the handler would, or not at all. */
export type ShortCut = (text: string, view: DataView, start: number, end: number) => boolean | undefined;

const BOM_LENGTH = 3;
const CARRIAGE_RETURN = 13;
const ESCAPE = "\x1b";
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with one
const COLOUR_CODE = /\x1b\[[0-9;?]{0,32}[A-Za-z]/g;
// Small enough for V8's young generation, where a dead string costs nothing to collect.
const SLICE_BYTES = 64 * 1024;

const ZEROS = "\0".repeat(LIMITS.zeroBytesBeforeFirstRecord + 1);

export const withoutColour = (text: string): string => (text.includes(ESCAPE) ? text.replace(COLOUR_CODE, "") : text);

/** Most texts are one line, and to split by a pattern is slow. */
export const splitLines = (text: string): string[] => (text.includes("\n") ? text.split(/\r?\n/) : [text]);

const binaryError = (): Error => new UnreadableLogError("it is a binary file, or UTF-16 with no byte-order mark");

/**
 * Cuts bytes into lines. UTF-8 is viewed one byte to a character, which is several times quicker than decoding it:
 * everything that is matched is ASCII, and the little that is kept goes through `decode`.
 */
export class LineSplitter {
  readonly position: LinePosition;
  readonly #handle: LineHandler;
  shortCut: ShortCut | undefined;
  #spareBytes: Buffer = Buffer.alloc(0);
  #partial = "";
  #partialLength = 0;

  constructor(handle: LineHandler, position?: LinePosition) {
    this.#handle = handle;
    this.position = position ?? { offset: 0, lines: 0, cutLines: 0, sinceRecord: 0, zeroBytes: 0 };
  }

  get midLine(): boolean {
    return this.#partialLength > 0;
  }

  /** Real text, and a copy: a slice of a line would keep its whole chunk alive. */
  decode(view: string): string {
    return this.position.encoding === "utf-8"
      ? Buffer.from(view, "latin1").toString()
      : Buffer.from(view, "utf8").toString();
  }

  push(chunk: Uint8Array): void {
    let bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    if (this.#spareBytes.length > 0) bytes = Buffer.concat([this.#spareBytes, bytes]);
    if (!this.position.encoding && bytes.length >= BOM_LENGTH) {
      const marked = getBOMEncoding(bytes);
      this.position.encoding = marked ?? "utf-8";
      this.position.offset = marked === null ? 0 : marked === "utf-8" ? 3 : 2;
      bytes = bytes.subarray(this.position.offset);
    }
    const usable = this.position.encoding ? bytes.length - (bytes.length % this.#unitBytes) : 0;
    this.#spareBytes = Buffer.from(bytes.subarray(usable));
    for (let at = 0; at < usable; at += SLICE_BYTES) {
      this.#split(bytes.subarray(at, Math.min(at + SLICE_BYTES, usable)));
    }
  }

  finish(): void {
    if (this.midLine) this.#completePartial(0);
  }

  get #unitBytes(): number {
    return this.position.encoding === "utf-8" ? 1 : 2;
  }

  #view(bytes: Buffer): string {
    if (this.position.encoding === "utf-8") return bytes.toString("latin1");
    return (this.position.encoding === "utf-16be" ? Buffer.from(bytes).swap16() : bytes).toString("utf16le");
  }

  #split(bytes: Buffer): void {
    const text = this.#view(bytes);
    let start = 0;
    let end = text.indexOf("\n");
    if (this.midLine && end >= 0) {
      this.#extendPartial(text.slice(0, end));
      this.#completePartial(1);
      start = end + 1;
      end = text.indexOf("\n", start);
    }
    let escapeAt = text.indexOf(ESCAPE);
    const { position } = this;
    const shortCut = position.encoding === "utf-8" ? this.shortCut : undefined;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    while (end >= 0) {
      position.lines++;
      let contentEnd = end;
      while (contentEnd > start && bytes[contentEnd - 1] === CARRIAGE_RETURN) contentEnd--;
      if (escapeAt >= 0 && escapeAt < start) escapeAt = text.indexOf(ESCAPE, start);
      const coloured = escapeAt >= 0 && escapeAt < end;
      const inLog = coloured ? undefined : shortCut?.(text, view, start, contentEnd);
      if (inLog === undefined) {
        this.#line(text, start, end, end - start + 1, coloured);
      } else {
        position.offset += end - start + 1;
        if (inLog) position.sinceRecord = 0;
        else this.#countForeign(text, start, contentEnd, end - start + 1);
      }
      start = end + 1;
      end = text.indexOf("\n", start);
    }
    if (start < text.length) this.#extendPartial(text.slice(start));
  }

  #extendPartial(piece: string): void {
    if (this.#partial.length < LIMITS.lineLength)
      this.#partial += piece.slice(0, LIMITS.lineLength - this.#partial.length);
    this.#partialLength += piece.length;
    // A file of zeros has no line ends, and is refused without waiting for one.
    if (this.position.zeroBytes !== undefined && this.#partialLength > SLICE_BYTES && this.#partial.startsWith(ZEROS))
      throw binaryError();
    if (this.#partialLength > LIMITS.textWithoutRecord) {
      throw new UnreadableLogError(`line ${this.position.lines + 1} has no end after 128 MiB`);
    }
  }

  #completePartial(newlineLength: number): void {
    const [text, length] = [this.#partial, this.#partialLength];
    this.#partial = "";
    this.#partialLength = 0;
    this.position.lines++;
    if (length > text.length) this.position.cutLines++;
    this.#line(text, 0, text.length, length + newlineLength, true);
  }

  #line(text: string, start: number, lineEnd: number, length: number, coloured: boolean): void {
    const position = this.position;
    let end = lineEnd;
    while (end > start && text.charCodeAt(end - 1) === CARRIAGE_RETURN) end--;
    let inLog: boolean;
    if (coloured) {
      const plain = withoutColour(text.slice(start, end));
      inLog = this.#handle(plain, 0, plain.length);
    } else {
      inLog = this.#handle(text, start, end);
    }
    position.offset += length * this.#unitBytes;
    if (inLog) {
      position.sinceRecord = 0;
      position.zeroBytes = undefined;
    } else {
      this.#countForeign(text, start, end, length);
    }
  }

  #countForeign(text: string, start: number, end: number, length: number): void {
    const position = this.position;
    position.sinceRecord += length;
    if (position.sinceRecord > LIMITS.textWithoutRecord) {
      throw new UnreadableLogError(`the 128 MiB before line ${position.lines} hold no Terraform log line`);
    }
    if (position.zeroBytes === undefined) return;
    for (let at = start; at < end; at++) if (text.charCodeAt(at) === 0) position.zeroBytes++;
    if (position.zeroBytes > LIMITS.zeroBytesBeforeFirstRecord) {
      throw binaryError();
    }
  }
}
