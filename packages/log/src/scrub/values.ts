// The places in an error where a value stands. What is there stays behind, even if it is made of common words.
import { isArgumentName, isHost, isProviderAddress } from "./harmless.ts";
import { MASK } from "./mask.ts";

/** The names under which an error carries its cause. */
const CAUSE =
  "(?:err|errors|(?:inner)?error(?:_?(?:code|message|description|detail|summary))?|desc|description|message|msg|details?|cause|reason|status(?:_?code)?|code|__type|attempts?|timeout|request_?id)";
const BEFORE_CAUSE = new RegExp(String.raw`(?:\b${CAUSE} ?= ?|"${CAUSE}" ?: ?\[?|\b(?:Code|Message|Reason): ?)$`, "i");
const IS_CAUSE = new RegExp(`^${CAUSE}$`, "i");
/** Fixed phrases of Go, Terraform and its SDK, which quote states or a type. */
const BEFORE_FIXED_WORDS =
  /\b(?:state to become|last state:|unexpected state|wanted target|(?:expected|unconvertible) type) $/;
/** Those that quote one name: of an argument, a permission, a quota, a program or an OAuth error. */
const BEFORE_FIXED_NAME =
  /\b(?:The (?:argument|attribute)|(?:argument|attribute) named|Permission|Required|Quota|exec:|oauth2:) $/;
const BEFORE_LENGTH = 40;

/** Quotes come escaped to any depth. The one that closes a string has as many backslashes as the one that opened it. */
const QUOTED =
  /(?<!\\)(\\{0,15}")(.*?)(?:(?<!\\)\1|$)|(?<![\p{L}\d]{2}|\\)(\\{0,15}')(.*?)(?:\3(?![\p{L}\d])|$)|`(.*?)(?:`|$)|[“‘«](.*?)(?:[”»]|’(?!\p{L})|$)/gu;
const URL = /(?<![\w+.-])(https?|ssh|git|postgres(?:ql)?|mysql|rediss?|tcp):\/\/([^\s"]*?)(?=[).,:;]{0,3}(?:[\s"]|$))/g;

/** Only the host stays: a user, a path and a query can each be the secret. */
function withoutUrlParts(_: string, scheme: string, rest: string): string {
  const authority = /^[^/?#;]*/.exec(rest)?.[0] ?? "";
  const host = authority.slice(authority.lastIndexOf("@") + 1);
  if (rest.includes("@", authority.length) || !isHost(host)) return MASK;
  return `${scheme}://${host}${rest.length > authority.length + 1 ? `/${MASK}` : ""}`;
}

export function isBareUrl(word: string): boolean {
  return isHost(/^[a-z]{3,10}:\/\/([^/]+)(?:\/\*\*\*)?$/.exec(word)?.[1] ?? "");
}

/** Whether this is no value, but wraps a cause or stands where a fixed phrase has a name. */
function mayStayQuoted(inside: string, before: string, after: string): boolean {
  if (/[{,] ?$/.test(before) && /^ ?:/.test(after)) return IS_CAUSE.test(inside);
  if (BEFORE_CAUSE.test(before) || BEFORE_FIXED_WORDS.test(before)) return true;
  if (BEFORE_FIXED_NAME.test(before)) return !inside.includes(" ");
  if (before.endsWith(" at ") && after.startsWith(" failed to satisfy")) return true;
  if (/\b(?:Get|Post|Put|Patch|Delete|Head) $/i.test(before)) return /^https?:\/\/\S+$/.test(inside);
  const isSubject =
    before === "" ? after.startsWith(":") : /\bexpected (?:\w+ of )?$/.test(before) && after.startsWith(" to ");
  return (isSubject && isArgumentName(inside)) || isProviderAddress(inside);
}

function withoutQuoted(text: string, isKnownName: (word: string) => boolean): string {
  return text.replace(QUOTED, (all: string, ...found: (string | undefined)[]) => {
    const [, double, , single, ticked, curly, offset] = found;
    const [inside, at] = [double ?? single ?? ticked ?? curly ?? "", Number(offset)];
    const before = text.slice(Math.max(0, at - BEFORE_LENGTH), at).replaceAll("\\", "");
    const stays =
      inside === "" ||
      isKnownName(inside) ||
      (ticked !== undefined && isArgumentName(inside)) ||
      mayStayQuoted(inside, before, text.slice(at + all.length));
    const quote = double === undefined ? "'" : '"';
    return stays ? quote + withoutQuoted(inside, isKnownName) + quote : MASK;
  });
}

/** But `reading output: EOF` is one of Go's clauses. */
const OUTPUT =
  /\b((?:(?<!(?:read|pars|decod|evaluat)ing )output|std(?:out|err)|standard error|cookie) ?[:=] ?|with (?:output|std(?:out|err)) ).+/i;

/** A program's output, a key or a dump of values goes on to the end of the text. */
const withoutDumps = (text: string): string =>
  text
    .replace(/-----BEGIN .*|\bcty\.\w{1,20}\(.*/, MASK)
    .replace(/(running command )\\{0,15}["'].*?(?:["'](: exit status \d+|: signal: [a-z]+).*|$)/, `$1${MASK}$2`)
    .replace(OUTPUT, `$1${MASK}`);

const BRACKETED = String.raw`\[[^\]]*\]?|\{[^}]*\}?|\([^)]*\)?`;
const STATUS = String.raw`(?:HTTP response code|(?:HTTP )?status(?: code)?:?) [1-5]\d\d\b|[45]\d\d [A-Z][a-z]`;
/** A value may hold a comma, so only a colon, a semicolon or a new sentence ends its clause. */
const GOT = new RegExp(
  String.raw`\b((?:[Gg]ot|GOT):? )(?!unconvertible type|(?:an )?(?:unexpected )?error(?::| from| whil| when)|${STATUS})(?:${BRACKETED})?.*?(?=[:;] |\. [A-Z][a-z]+ |$)`,
  "g",
);
const ASSIGNED = new RegExp(
  String.raw`(?<![^\s"(\[{,])(?!${CAUSE} ?=)([^\s"=<>!(\[{,]{1,80} ?=)(?![=>])( ?)(?:${BRACKETED})?[^\s"]*?(?=[),:;]{0,2}(?:[\s"]|$))`,
  "gi",
);
/** A passphrase has spaces in it. */
const ASSIGNED_SECRET = /((?:pass(?:word|wd|phrase)?|pwd|secret|token|psk) ?= ?\*\*\*).*?(?=[:;,] |"| \S+=|$)/gi;
/** Providers put the name or the id of what failed in brackets: `creating IAM Role (admin)`. */
const ID = /\b((?:creating|reading|updating|deleting|waiting for|importing|setting) [\w ]{1,80} \()[^():]*(?=\))/gi;
const MEMBER = new RegExp(String.raw`([{,] ?\*\*\* ?: ?)(?:${BRACKETED}|[^\s,}]+)`, "g");
/** `password: admin` is a value, but Go joins clauses so too, as in `reading secret: not found`. */
const LABELLED_SECRET =
  /((?:pass(?:word|wd|phrase)|secret|token|key|psk|pin|authorization)(?: provided| given)?: )(?!(?:expired|invalid|forbidden|unauthorized|denied|missing|required|timeout|EOF|\w{1,80}(?:Exception|Error|Denied|NotFound))\b)(?:Bearer |Basic )?[^\s:]+?(?=[,;.)]?$|[,;] )/gi;
const BAD_VALUE =
  /\b((?:invalid|bad|wrong|incorrect|unknown|unexpected|unsupported) (?:value|password|passphrase):? )(?!(?:for|in|of|at|on|or|from|type|length|format|provided|given|specified)\b)[^\s:]+?(?=[,;.)]?$|[,;] )/gi;

/** Quoted strings that stay come out in plain quotes. What is in them has yet to be checked word by word. */
export const withoutValues = (text: string, isKnownName: (word: string) => boolean): string =>
  withoutQuoted(withoutDumps(text), isKnownName)
    .replace(URL, withoutUrlParts)
    .replace(MEMBER, `$1${MASK}`)
    .replace(GOT, `$1${MASK}`)
    .replace(ASSIGNED, `$1$2${MASK}`)
    .replace(ASSIGNED_SECRET, "$1")
    .replace(ID, `$1${MASK}`)
    .replace(LABELLED_SECRET, `$1${MASK}`)
    .replace(BAD_VALUE, `$1${MASK}`);
