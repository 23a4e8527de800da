// Which lines are someone's own words.
import type { LineContext, MessageReader } from "../runs/log-stream.ts";
import { unescapeGo } from "../text/go-string.ts";
import type { Level } from "../text/head.ts";
import { hearLaunching } from "./launch.ts";
import { readLockLine } from "./locks.ts";
import { hear, keepQuote, noteRow, stir } from "./quotes.ts";

const isSevere = (level: Level): boolean => level === "warn" || level === "error";
/** Every provider says these. */
const OF_SDK =
  /^(?:configuring server automatic mTLS|setting computed for |Instance Diff is nil|No meta timeoutkey|Truncating attribute path)/;
const isOfSdk = (message: string): boolean => OF_SDK.test(message) || message.includes(" @module=sdk.");
/** A second level, or the name of a function or a client. */
const TAGS = /^(?:\[[\w .:/-]{1,80}\]:? {0,2}){1,3}(?=[A-Za-z]{2})/;
const PART_OF_EXCHANGE = /^(?:\w{1,40} )?(?:request|response) (?:body|headers|url|code):/i;
const SENTENCE_START = /^(?:[A-Za-z]|[45]\d\d [A-Za-z])/;

/** `level` is that of a message, and is missing for a line that may be a row of a dump or a program's output. */
export function hearProvider(provider: string, tagged: string, level: Level | undefined, context: LineContext): void {
  if (level === "trace" || context.level === "trace") return;
  const who = { speaker: "provider", provider } as const;
  const message = tagged[0] === "[" ? tagged.replace(TAGS, "") : tagged;
  if (!level) noteRow(tagged, context);
  else if (message.startsWith("Lock")) keepQuote(context.run, readLockLine(provider, message, context));
  if (!level || level === "error") hearLaunching(provider, message, context);
  const headsDump = level && (message.trimEnd().endsWith(":") || PART_OF_EXCHANGE.test(message));
  if (!level || headsDump || !SENTENCE_START.test(message)) stir(who, context.run);
  else if (!isOfSdk(message)) hear(who, message, isSevere(level), context);
}

const PROVISIONER = { speaker: "provisioner" } as const;
const connecting: MessageReader = (_, context) => stir(PROVISIONER, context.run, true);

/** Every provisioner that connects does so through one loop. Their other lines hold commands, and are not read. */
export const provisionerLines: Record<string, MessageReader> = {
  "retryable error: ": (rest, context) => hear(PROVISIONER, rest, true, context),
  "Connecting to ": connecting,
  "connecting to remote shell": connecting,
};

/** Up to 0.14 a provisioner is a plugin, whose lines are relayed. */
export function hearOldProvisioner(line: string, context: LineContext): void {
  const [, message = ""] = /^[\w-]{1,80}-provisioner \(internal\) [\d/: ]{20}\[\w{4,5}\] +(.*)/.exec(line) ?? [];
  for (const [opening, read] of Object.entries(provisionerLines))
    if (message.startsWith(opening)) read(message.slice(opening.length), context);
}

/** What core logs under `plugin.(*GRPCProvider).METHOD`, when a call to a provider breaks. */
export function hearBrokenCall(fields: string, context: LineContext): void {
  const error = /^error="(.*)"\s*$/.exec(fields)?.[1];
  if (error) hear({ speaker: "terraform" }, unescapeGo(error), true, context);
}
