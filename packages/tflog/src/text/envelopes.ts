// Programs that do more to a line than put a prefix before it. Each is undone into `[NAME] LINE`.
import { endOfGoString, unescapeGo } from "./go-string.ts";
import { withoutColour } from "./lines.ts";
import { blankStamp, readStamp } from "./stamp.ts";

export interface Envelopes {
  /** A record has been found in an envelope. Until then, a line that looks like one may be an HTTP body. */
  inUse?: true;
  /** The last time given to one of Terragrunt's records, which have no date. */
  lastMs?: number;
}

export interface Opened {
  lines: string[];
  /** The stamp was rebuilt from a time of day. */
  restamped?: true;
}

const MESSAGE_KEYS = ["log", "message", "msg", "MESSAGE", "line", "textPayload"];
const TERRAGRUNT_PRETTY = /(\d\d:\d\d:\d\d\.\d{3}) ([A-Z]{4,6}) +(?:\[(.{1,500}?)\] )?[\w.-]{1,40}: (TF_LOG: )?/;
const TERRAGRUNT_KEY_VALUE =
  /time=\S{0,20}?(\d\d:\d\d:\d\d)\S{0,6} level=(\w{4,6}) (?:prefix=(\S{1,500}) )?tf-path=\S{1,500} msg=(TF_LOG: )?/;
const DAY_MS = 86_400_000;

export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    // A line that was cut, or torn by another writer.
    return undefined;
  }
}

function linesOf(message: string, name: unknown): Opened {
  const prefix = typeof name === "string" ? `[${name.slice(-500)}] ` : "";
  return {
    lines: withoutColour(message)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/)
      .map((line) => prefix + line),
  };
}

/** Docker's json-file driver, CloudWatch, Loki, journald's JSON, and Terragrunt's. */
function openJson(line: string): Opened | undefined {
  const object = line.includes('"@level"') && line.startsWith('{"@') ? undefined : parseObject(line);
  const message = object && MESSAGE_KEYS.map((key) => object[key]).find((value) => typeof value === "string");
  return typeof message === "string" ? linesOf(message, object?.["working-dir"]) : undefined;
}

function openLogfmt(line: string): Opened | undefined {
  const at = line.indexOf(' msg="');
  const end = at < 0 ? -1 : endOfGoString(line, at + 6);
  if (end < 0) return undefined;
  return linesOf(unescapeGo(line.slice(at + 6, end)), /\bprefix="?\[?([^\s"\]]{1,500})/.exec(line.slice(end))?.[1]);
}

/** Terragrunt replaces a record's stamp with a time of day. The date is any that comes before it in the line. */
function openTerragrunt(line: string, envelopes: Envelopes): Opened | undefined {
  const opening = line.slice(0, 1200);
  const match = TERRAGRUNT_KEY_VALUE.exec(opening) ?? TERRAGRUNT_PRETTY.exec(opening);
  if (!match) return undefined;
  const [whole, time, level, unit, isRecord] = match;
  const [prefix, message] = [unit ? `[${unit}] ` : "", line.slice(match.index + whole.length)];
  if (!isRecord) return readStamp(message, 0, blankStamp()) ? undefined : { lines: [prefix + message] };

  const date = /20\d\d-\d\d-\d\d/.exec(opening.slice(0, match.index + 16))?.[0] ?? "2000-01-01";
  let ms = Date.parse(`${date}T${time}Z`);
  if (Number.isNaN(ms)) return undefined;
  // Of the days that it could be, take the one nearest to the record before.
  ms += Math.round(((envelopes.lastMs ?? ms) - ms) / DAY_MS) * DAY_MS;
  envelopes.lastMs = ms;
  return { lines: [`${prefix}${new Date(ms).toISOString()} [${level?.toUpperCase()}] ${message}`], restamped: true };
}

export function openEnvelope(line: string, envelopes: Envelopes): Opened | undefined {
  if (line.startsWith('{"')) return openJson(line);
  if (!line.includes(":")) return undefined;
  return (
    (envelopes.inUse || line.includes("TF_LOG: ") ? openTerragrunt(line, envelopes) : undefined) ?? openLogfmt(line)
  );
}
