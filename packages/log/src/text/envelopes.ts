// Programs that do more to a line than put a prefix before it. Each is undone into `[NAME] LINE`.
import { DAY_MS } from "@tfwalk/model";
import { LIMITS, UnreadableLogError } from "../limits.ts";
import type { PendingHook, Stack } from "../runs/units.ts";
import { endOfGoString, unescapeGo } from "./go-string.ts";
import { hasRecordKeys } from "./head.ts";
import { splitLines, withoutColour } from "./lines.ts";
import { blankStamp, readStamp } from "./stamp.ts";

export interface Envelopes {
  /** A record has been found in an envelope. Until then, a line that looks like one may be an HTTP body. */
  inUse?: true;
  /** The last time given to one of Terragrunt's records, which have no date. */
  lastMs?: number;
  stack?: Stack;
  hooks?: PendingHook[];
  /** Terragrunt is saying again all that a failed Terraform wrote. */
  quoting?: true;
}

export interface Opened {
  lines: string[];
  /** Where Terragrunt ran the program that wrote them. */
  directory?: string;
  /** The stamp was rebuilt from a time of day. */
  restamped?: true;
}

const MESSAGE_KEYS = ["log", "message", "msg", "MESSAGE", "line", "textPayload"];
const TERRAGRUNT_PRETTY = /(\d\d:\d\d:\d\d\.\d{3}) ([A-Z]{4,6}) +(?:\[(.{1,500}?)\] )?[\w.-]{1,40}: (TF_LOG: )?/;
const TERRAGRUNT_KEY_VALUE =
  /time=\S{0,20}?(\d\d:\d\d:\d\d)\S{0,6} level=(\w{4,6}) (?:prefix=(\S{1,500}) )?tf-path=\S{1,500} msg=(TF_LOG: )?/;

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
  const text = withoutColour(message);
  const lines = splitLines(text.endsWith("\n") ? text.slice(0, text.endsWith("\r\n") ? -2 : -1) : text);
  return { directory: typeof name === "string" ? name : undefined, lines: lines.map((line) => prefix + line) };
}

/** Docker's json-file driver, CloudWatch, Loki, journald's JSON, and Terragrunt's. */
function openJson(line: string): Opened | undefined {
  const firstEnd = line.indexOf("}\r{");
  if (firstEnd > 0 && hasRecordKeys(line.slice(0, firstEnd)))
    throw new UnreadableLogError("its lines end in a carriage return alone; convert them with tr '\\r' '\\n'");
  const object = line.startsWith('{"@level"') || line.startsWith('{"@caller"') ? undefined : parseObject(line);
  // A record to which a shipper has added a `message` of its own is still a record.
  if (!object || (typeof object["@message"] === "string" && "@level" in object)) return undefined;
  const values = MESSAGE_KEYS.map((key) => object[key]);
  const message = values.find((value) => typeof value === "string");
  if (typeof message === "string") return linesOf(message, object["working-dir"]);
  // A shipper that parses JSON keeps the record as an object.
  const record = Object.values(object).find((value) => typeof value === "object" && value && "@message" in value);
  return record ? { lines: [JSON.stringify(record, withoutDepth)] } : undefined;
}

/** A record's own fields are flat, and a deep one would overflow the stack. */
const withoutDepth = (key: string, value: unknown): unknown => (key && typeof value === "object" ? undefined : value);

/** The lines so far of an object that is spread over several. They are raw, so no snapshot has them. */
const spread = new WeakMap<Envelopes, { text: string; closing: string }>();

/** As `jq` writes an object, unless it is told otherwise. */
function openSpreadJson(line: string, envelopes: Envelopes): Opened | undefined {
  const held = spread.get(envelopes);
  if (!held) {
    if (line.length > 16 || line.trim() !== "{") return undefined;
    spread.set(envelopes, { text: "{", closing: line.replace("{", "}") });
    return { lines: [] };
  }
  const closes = line === held.closing || line === `${held.closing},`;
  if (!closes && /^\s/.test(line) && held.text.length < LIMITS.lineLength) {
    held.text += line.trimStart();
    return { lines: [] };
  }
  spread.delete(envelopes);
  if (!closes) return openSpreadJson(line, envelopes);
  const whole = `${held.text}}`;
  return openJson(whole) ?? { lines: [whole] };
}

function openLogfmt(line: string): Opened | undefined {
  const at = line.indexOf(' msg="');
  const end = at < 0 ? -1 : endOfGoString(line, at + 6);
  if (end < 0) return undefined;
  return linesOf(unescapeGo(line.slice(at + 6, end)), /\bprefix="?\[?([^\s"\]]{1,500})/.exec(line.slice(end))?.[1]);
}

/** Writing a date takes longer than the rest of a line's reading, and it changes once a day. */
let lastDay = { number: 0, date: "1970-01-01" };

function dateOf(ms: number): string {
  const number = Math.floor(ms / DAY_MS);
  if (number !== lastDay.number) lastDay = { number, date: new Date(ms).toISOString().slice(0, 10) };
  return lastDay.date;
}

/** Terragrunt replaces a record's stamp with a time of day. The date is any that comes before it in the line. */
function openTerragrunt(line: string, envelopes: Envelopes): Opened | undefined {
  const opening = line.slice(0, 1200);
  const match = TERRAGRUNT_KEY_VALUE.exec(opening) ?? TERRAGRUNT_PRETTY.exec(opening);
  if (!match) return undefined;
  const [whole, time, level, unit, isRecord] = match;
  const [prefix, message] = [unit ? `[${unit}] ` : "", line.slice(match.index + whole.length)];
  // A record that reached Terragrunt in two pieces keeps its own stamp, which may be years from those rebuilt here.
  const ownStamp = blankStamp();
  const isStamped = !isRecord && readStamp(message, 0, ownStamp);
  if (!isRecord && !isStamped) return { lines: [prefix + message], directory: unit };
  if (isStamped && envelopes.lastMs === undefined) return undefined;

  const date = /20\d\d-\d\d-\d\d/.exec(opening.slice(0, match.index + 16))?.[0] ?? "2000-01-01";
  let ms = Date.parse(`${date}T${time}Z`);
  if (Number.isNaN(ms)) return undefined;
  // Of the days that it could be, take the one nearest to the record before.
  ms += Math.round(((envelopes.lastMs ?? ms) - ms) / DAY_MS) * DAY_MS;
  envelopes.lastMs = ms;
  const rest = isStamped ? message.slice(ownStamp.end) : ` [${level?.toUpperCase()}] ${message}`;
  return { lines: [`${prefix}${dateOf(ms)}T${time}Z${rest}`], directory: unit, restamped: true };
}

const FAILED_COMMAND = /(?:\* |Error )Failed to execute "\S{0,500}(?:terraform|tofu)[^"]{0,2000}" in /;
const TERRAGRUNTS_OWN = /\d\d:\d\d:\d\d\.\d{3} [A-Z]{4,6} |time=\S{1,40} level=|^ *exit status \d+$/;

/** Terragrunt's report of a failure repeats that run's whole log, which must not be read as another run. */
export function leaveOutQuote(line: string, opened: Opened | undefined, envelopes: Envelopes): void {
  if (!line.includes("Failed to execute ")) return;
  const at = (opened?.lines ?? [line]).findIndex((inner) => FAILED_COMMAND.test(inner));
  if (at >= 0 && opened) opened.lines.length = at;
  else if (at >= 0) envelopes.quoting = true;
}

export const endsQuote = (line: string): boolean => TERRAGRUNTS_OWN.test(line.slice(0, 100));

export function openEnvelope(line: string, envelopes: Envelopes): Opened | undefined {
  const gathered = openSpreadJson(line, envelopes);
  if (gathered) return gathered;
  if (/^\{ {0,8}"/.test(line)) return openJson(line);
  if (!line.includes(":")) return undefined;
  return (
    (envelopes.inUse || line.includes("TF_LOG: ") ? openTerragrunt(line, envelopes) : undefined) ?? openLogfmt(line)
  );
}
