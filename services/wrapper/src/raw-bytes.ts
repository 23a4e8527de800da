// Node reads arguments, variables and paths as UTF-8, and replaces each byte that is not. Here such a byte is kept in
// its string as a lone surrogate, from U+DC80 to U+DCFF, which no UTF-8 decodes to. In the executable, the functions
// of `path` replace it too, so a path that must stay exact does not go through them.
import { isUtf8 } from "node:buffer";
import { readFileSync, realpathSync } from "node:fs";

const RAW_BYTE = /([\udc80-\udcff])/u;
const RAW_BYTE_BASE = 0xdc00;

export const hasRawBytes = (text: string): boolean => RAW_BYTE.test(text);

function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : RAW_BYTE_BASE + byte)).join("");
}

export function toBytes(text: string): Buffer {
  const parts = text.split(RAW_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - RAW_BYTE_BASE))),
  );
}

/** Only Linux keeps them where Node can read them. */
function startedWith(list: "cmdline" | "environ"): Buffer[] {
  try {
    const bytes = readFileSync(`/proc/self/${list}`);
    if (isUtf8(bytes)) return [];
    const entries = bytes.toString("latin1").split("\0").slice(0, -1);
    return entries.map((entry) => Buffer.from(entry, "latin1"));
  } catch {
    return [];
  }
}

/** The last of this process's arguments, as they were before Node read them. */
export function givenArguments(words: string[]): string[] {
  const given = startedWith("cmdline").slice(-words.length);
  return words.map((word, at) => (given[at]?.toString() === word ? fromBytes(given[at]) : word));
}

export function givenEnvironment(): NodeJS.ProcessEnv {
  const env = { ...process.env };
  for (const entry of startedWith("environ")) {
    const equals = entry.indexOf("=");
    if (equals < 1 || isUtf8(entry)) continue;
    const name = entry.subarray(0, equals);
    if (!isUtf8(name) && env[name.toString()] === undefined) delete env[name.toString()];
    env[fromBytes(name)] = fromBytes(entry.subarray(equals + 1));
  }
  return env;
}

export function workingDirectory(): string {
  const directory = process.cwd();
  return directory.includes("\ufffd") ? fromBytes(realpathSync.native(".", "buffer")) : directory;
}
