// Masks what has the shape of a secret in the little free text that is exported. Every pattern is bounded, or begins
// only where a word does, so none takes more than linear time.

export const MASK = "***";

const SECRET_WORD =
  /pass(?:word|wd|phrase|code)?(?![a-z])|pwd?(?![a-z])|secret|token|credential|private|signature|sig(?![a-z])|sas(?![a-z])|key|auth(?![a-z])|session|cert(?![a-z])|dsn|connection.?string|webhook/i;
/** Keys whose values explain an error. Other patterns still apply inside them. */
const EXPLAINS =
  /^(?:status|status_?code|code|error|error_?(?:code|message|description)|message|msg|reason|desc|__type|type|attempt|max)$/i;

/** Quotes come escaped to any depth. The one that closes a string has as many backslashes as the one that opened it. */
const QUOTED = String.raw`(?<!\\)(?<quote>\\{0,15}["'])(?:.{0,4096}?(?<!\\)\k<quote>|.*)`;
const KEY = String.raw`(?<![\w.-])([\w.-]{1,80})`;
const JSON_MEMBER = new RegExp(
  String.raw`(?<!\\)(\\{0,15}["'])([\w.-]{1,80})\1( ?: ?)(${QUOTED}|\[[^\]]{0,4096}\]?|[\w.+-]+)`,
  "g",
);
const ASSIGNMENT = new RegExp(String.raw`${KEY}=(?![=>])(${QUOTED}|\S+)`, "g");
const LABEL = new RegExp(`${KEY} {0,8}(?:=>?|:) {0,8}`, "g");
const LABELLED_VALUE = new RegExp(String.raw`${QUOTED}|\S+`, "y");
const FLAG = new RegExp(String.raw`(?<![\w-])(--?[\w-]{1,80}) (${QUOTED}|[^\s-]\S*)`, "g");
const NAMED_AND_QUOTED = new RegExp(
  String.raw`\b((?:password|passphrase|secret|token|api key) (?:is |was )?)(?:${QUOTED})`,
  "gi",
);

const TOKEN_PREFIX =
  /^(?:A[KSBC][IC]A[A-Z\d]{12}|gh[pousr]_\w{8}|github_pat_|gl[a-z]{2,4}-[\w-]{16}|xox[a-z]-|xapp-|[sr]k_(?:live|test)_|sk-[\w-]{16}|AIza|GOCSPX-|ya29\.|hv[sbr]\.|[sb]\.[A-Za-z\d]{24}|eyJ[\w-]{8}|do[por]_v1_|npm_[A-Za-z\d]{16}|pypi-\w{16}|SG\.|dapi[\da-f]{16}|shp[a-z]{2}_|hf_[A-Za-z\d]{16}|dckr_pat_|whsec_|AGE-SECRET-KEY-)|\.atlasv1\.|[78]Q~/;

/** Long runs of hex, or of letters of both cases with digits among them. Names and UUIDs are neither. */
function looksRandom(word: string): boolean {
  if (/[\da-f]{32}/i.test(word)) return true;
  return word.split(".").some((part) => {
    if (part.length < 20 || !/[a-z]/.test(part) || !/[A-Z]/.test(part)) return false;
    const switches = part.match(/[a-z][A-Z\d]|[A-Z][A-Z\d]|\d[A-Za-z]/g)?.length ?? 0;
    return switches >= part.length / (/\d/.test(part) ? 6 : 4);
  });
}

function maskWord(word: string): string {
  return looksRandom(word) || word.split(/[/=+]/).some((part) => TOKEN_PREFIX.test(part)) ? MASK : word;
}

/** Only the host stays: a user, a path and a query can each be the secret. */
function maskUrl(_: string, scheme: string, rest: string): string {
  const tail = /["'),.:;]{0,4}$/.exec(rest.slice(-4))?.[0] ?? "";
  const url = rest.slice(0, rest.length - tail.length);
  const authority = /^[^/?#;]*/.exec(url)?.[0] ?? "";
  const host = authority.slice(authority.lastIndexOf("@") + 1);
  const certain = !url.includes("@", authority.length) && /^(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?$/i.test(host);
  if (!certain) return `${scheme}${MASK}${tail}`;
  return `${scheme}${host}${url.length > authority.length + 1 ? `/${MASK}` : ""}${tail}`;
}

/** `password: x`, `token = "x"`. A label that is no secret's must not swallow the label after it. */
function maskLabelled(text: string): string {
  let masked = "";
  let done = 0;
  for (const match of text.matchAll(LABEL)) {
    const valueAt = match.index + match[0].length;
    // `InvalidClientTokenId: The …` is an error code and its message.
    const errorCode =
      /^(?:[A-Z][a-z]+){2,}$/.test(match[1] ?? "") && /^[A-Z]?[a-z]+ [a-z]/.test(text.slice(valueAt, valueAt + 24));
    if (match.index < done || errorCode || !SECRET_WORD.test(match[1] ?? "")) continue;
    LABELLED_VALUE.lastIndex = valueAt;
    if (!LABELLED_VALUE.test(text)) continue;
    masked += text.slice(done, valueAt) + MASK;
    done = LABELLED_VALUE.lastIndex;
  }
  return masked + text.slice(done);
}

export function maskShapes(text: string): string {
  const structured = text
    .replace(/-----BEGIN .*/s, MASK)
    .replace(/(running command )'.*?(?:'(: exit status \d+).*|$)/s, `$1${MASK}$2`)
    .replace(
      /\b((?:Output|output|stdout|stderr|[Pp]rogram|[Bb]ody|Cookie|cookie|[Aa]uthorization)\\{0,15}"?[:=] ?).+/s,
      `$1${MASK}`,
    )
    .replace(/(cty\.\w{1,20}\().*/s, `$1${MASK})`)
    .replace(/(?<![a-z\d+.-])([a-z][a-z\d+.-]{0,20}:\/\/)(\S+)/gi, maskUrl)
    .replace(/(?<!\S)\S*@\S*/g, (word) => (/[^\s@]@[\w([]/.test(word) ? MASK : word))
    .replace(/\b(Bearer|Basic|Digest|Negotiate|SharedKey) \S{6,}/gi, `$1 ${MASK}`)
    .replace(JSON_MEMBER, (all, quote: string, key: string, colon: string) =>
      EXPLAINS.test(key) ? all : `${quote}${key}${quote}${colon}${MASK}`,
    )
    .replace(ASSIGNMENT, (all, key: string, value: string) =>
      EXPLAINS.test(key) && /^"?(?:\d{1,5}|[A-Za-z .]{1,80})"?[,;:)]?$/.test(value) ? all : `${key}=${MASK}`,
    )
    .replace(/\\{0,15}"[^"]{0,4096}" => .*/s, `${MASK} => ${MASK}`)
    .replace(/<([\w:]{1,80})>[^<]+/g, (all, tag: string) =>
      SECRET_WORD.test(tag) || tag === "Value" ? `<${tag}>${MASK}` : all,
    )
    .replace(FLAG, (all, flag: string) =>
      SECRET_WORD.test(flag) || flag === "-p" || flag === "-u" ? `${flag} ${MASK}` : all,
    )
    .replace(NAMED_AND_QUOTED, `$1${MASK}`);
  return maskLabelled(structured)
    .replace(/[\w+/=.~-]{12,}/g, maskWord)
    .replace(/([\\/](?:home|Users)[\\/]{1,2})[^\s\\/]+/g, `$1${MASK}`)
    .replace(/(?<![\w-])\d{12}(?![\w-])/g, MASK);
}
