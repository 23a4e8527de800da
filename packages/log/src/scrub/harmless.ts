// Which words of free text are known to be no secret. Whatever is not recognised here stays behind.
import { VOCABULARY } from "./vocabulary.ts";

let vocabulary: Set<string> | undefined;

const ENDINGS: [ending: string, stemEnding: string][] = [
  ["", ""],
  ["s", ""],
  ["es", ""],
  ["ies", "y"],
  ["ied", "y"],
  ["ed", ""],
  ["ed", "e"],
  ["ing", ""],
  ["ing", "e"],
  ["ly", ""],
];
const SHORTEST_STEM = 3;
const ONE_CASE = /^(?:[A-Z]?[^A-Z]*|[^a-z]+s?|IPv[46]|[KMGT]iB|OAuth2?|gRPC|vCPUs?|OData)$/;

function inVocabulary(lower: string): boolean {
  vocabulary ??= new Set(VOCABULARY.trim().split(/\s+/));
  return ENDINGS.some(([ending, stemEnding]) => {
    const stem = lower.slice(0, lower.length - ending.length);
    return lower.endsWith(ending) && (!ending || stem.length >= SHORTEST_STEM) && vocabulary?.has(stem + stemEnding);
  });
}

export const isCommonWord = (word: string): boolean =>
  ONE_CASE.test(word) &&
  inVocabulary(
    word
      .toLowerCase()
      .replace(/^non-/, "")
      .replace(/'s$|\(s\)$/, ""),
  );

const CAPITALISED_PART = /[A-Z]+\d*s?(?![a-z])|[A-Z]?[a-z]+\d*|./g;
const CREDENTIAL = /secret|pass|token|admin|root|key|master|private|secure|test|login/i;
const FAILURE =
  /Invalid|Not|No[A-Z]|Un[a-z]{4}|Denied|Exceed|Exist|Expired|Fail|Missing|Malformed|Mismatch|Incorrect|Forbidden|Conflict|Required|Disabled|InUse|Violation|TooMany|Duplicate|Cannot|Error|Exception|^(?:invalid|forbidden|not)[A-Z]/;
const OPERATION =
  /^(?:Create|Delete|Describe|Get|List|Put|Update|Modify|Import|Enable|Disable|Rotate|Restore|Schedule|Generate|Assume|Attach|Tag|Set)[A-Z]/;

function isJoinedByCapitals(word: string): boolean {
  if (!/^[A-Za-z][A-Za-z\d]+$/.test(word)) return false;
  const parts =
    word
      .replace(/V\d$/i, "")
      .replace(/IPv([46])/, "Ipv$1")
      .match(CAPITALISED_PART) ?? [];
  return parts.every((part) => part.length > 1 && isCommonWord(part));
}

/** `AccessDenied` or `DescribeVpcs`. But `SecretAdminPassword` is made the same way. */
const isCapitalisedName = (word: string): boolean =>
  isJoinedByCapitals(word) && (!CREDENTIAL.test(word) || FAILURE.test(word) || OPERATION.test(word));

/** `tunnel1_preshared_key` or `PERMISSION_DENIED`. */
function isUnderscoredName(word: string): boolean {
  if (!/^(?:_{0,2}[a-z]+\d*(?:_[a-z]+\d*)+|[A-Z]+\d*(?:_[A-Z]+\d*)+|__type)$/.test(word)) return false;
  const parts = word.split("_").filter(Boolean);
  return parts.every(
    (part, at) => isCommonWord(part) || (at < parts.length - 1 && isCommonWord(part.replace(/\d$/, ""))),
  );
}

const isName = (word: string): boolean => isCommonWord(word) || isCapitalisedName(word) || isUnderscoredName(word);

/** `ingress.0.from_port`, `InvalidKeyPair.NotFound` or `ec2:RunInstances`. Plain words with dots may be a host. */
function isPath(word: string): boolean {
  if (/^[a-z.]+$/.test(word)) return isCommonWord(word);
  const [, service, operation] = /^([a-z][a-z\d]*)[:/]([A-Z][a-z]+[A-Z]\w+)$/.exec(word) ?? [];
  if (service && operation) return isCommonWord(service) && isCapitalisedName(operation);
  const [first = "", ...rest] = word.replace(/\[\d{1,3}\]/g, "").split(".");
  return isName(first) && rest.every((step, at) => isName(step) || (at < rest.length - 1 && /^\d{1,2}$/.test(step)));
}

/** The name of an argument, as a provider's own message writes it. */
export const isArgumentName = (word: string): boolean => word.includes("_") && !/[A-Z]/.test(word) && isPath(word);

const MEASURE =
  /^(?:-?\d{1,3}(?:\.\d{1,2})?%?|\d{1,3}[/-]\d{1,3}|v?\d{1,2}\.\d{1,3}\.\d{1,3}|(?:\d{1,4}(?:\.\d{1,9})?(?:[nµum]s|[hms])){1,3}|\d{1,4}(?:\.\d{1,2})?[KMGT]i?B?)$/;
const TIME =
  /^(?:20\d\d-[01]\d-[0-3]\d(?:T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?)?|20\d\d[01]\d[0-3]\dT\d{6}Z|[0-2]\d:[0-5]\d:[0-5]\d(?:\.\d{1,9})?)$/;
const REGION =
  /^(?:(?:af|ap|ca|cn|eu|il|me|mx|sa|us)(?:-gov)?-|(?:africa|asia|australia|europe|me|us|(?:north|south)america)-)(?:central|(?:north|south)?(?:east|west)?)-?\d(?:-?[a-f])?$/;
const GO_TYPE = /^(?:\[\]|\*|map\[string\])+(?:string|int|int64|float64|bool|byte|uint8|interface|any)$/;
const PROVIDER_ADDRESS = /^registry\.(?:terraform\.io|opentofu\.org)\/[\w-]{1,64}\/[a-z\d-]{1,64}$/;
const SIGN = /^(?:[-–*/&+<>=|:;,.…]|[-=<>!]=|[-=][->]|[+-][01]\d[03]0|\.\.\.|\{\}|\[\]|a-z|A-Z|0-9|HTTP\/[\d.]{1,3})$/;

/** A longer number may be a PIN, unless it is round, as limits are. */
function isLimit(word: string): boolean {
  const isPowerOfTwo = (number: number): boolean => Number.isInteger(Math.log2(number));
  return (
    /^[1-9]\d{3,9}$/.test(word) && (/^\d{1,3}0{2,3}$/.test(word) || isPowerOfTwo(+word) || isPowerOfTwo(+word + 1))
  );
}

export const isProviderAddress = (word: string): boolean => PROVIDER_ADDRESS.test(word);

export const isHarmless = (word: string): boolean =>
  isPath(word) ||
  isLimit(word) ||
  [MEASURE, TIME, REGION, GO_TYPE, SIGN, PROVIDER_ADDRESS].some((shape) => shape.test(word));

const HOST = String.raw`(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,20}|\[[\da-f:]{2,39}\])(?::\d{1,5})?`;
const WHOLE_HOST = new RegExp(`^${HOST}$`);
export const isHost = (word: string): boolean => WHOLE_HOST.test(word);

const CODE_OF_FAILURE =
  /^(?:[A-Z][A-Za-z._]{1,80}(?:Exception|Fault|NotFound|Denied|Exceeded|Malformed|BadRequest|AlreadyExists|InUse)|AADSTS\d{5,7})$/;

/** What is harmless only where the words before it say what it is. */
const LABELLED: [before: RegExp, word: Pick<RegExp, "test">][] = [
  [/\b(?:[Pp]arameter |[Pp]roperty |[Ff]ield |at ')$/, { test: isJoinedByCapitals }],
  [/\b(?:Permission|Required) '$/, { test: (word) => word.split(".").every(isName) }],
  [/\bexpected (?:length|type) of "?$/, /^[a-z][a-z\d]*(?:[_.][a-z\d]+)+$/],
  [/(?:\b(?:tcp|udp)[46]?|\blookup|\blookup \S+ on) $/, new RegExp(`^${HOST}(?:->${HOST})?$`)],
  [/\bport[:=]? ?$/, /^[1-6]\d{4}$/],
  [/\bversion $/, /^(?:GLIBC|GLIBCXX|CXXABI|OPENSSL)_\d{1,2}(?:\.\d{1,2}){1,2}$/],
  [/\bshared librar(?:y|ies:) $/, /^(?:lib|ld-)[a-z\d+_-]{1,30}\.so(?:\.\d{1,2}){0,3}$/],
  [/\bperform: $/, /^[a-z][a-z\d-]{1,40}:[A-Z][A-Za-z\d]{2,80}$/],
  [/\b(?:state:?|become|target) '(?:[\w-]+, )*$/, { test: (word) => word.split("-").every(isCommonWord) }],
  [/(?:request[ _-]?id"?[:=]? ?"?|\brequest )$/i, /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/],
  [/\b(?:[Ee]rror|ERROR|SQLSTATE|errno|port|line|status)[:=]? ?$|"code": ?$/, /^\d[\dA-Z]\d{2,3}$/],
  [
    /(?:\bapi error |\bCode="|"(?:code|errorCode|__type)": ?")$/,
    /^[A-Z][A-Za-z]{2,80}\d{0,2}(?:[._]?[A-Z][A-Za-z]{2,80}){0,3}$/,
  ],
  [/(?:^|[:"=] ?)$/, CODE_OF_FAILURE],
];

export const isHarmlessAfter = (before: string, word: string): boolean =>
  LABELLED.some(([label, shape]) => label.test(before) && shape.test(word));
