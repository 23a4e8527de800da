// The allow-list for the path of a request. A name of the user's can be a common word too, so a segment leaves only if
// it is a common word and also stands where an API has a kind of thing: kinds alternate with names.
import { isCommonWord } from "./harmless.ts";
import type { Scrubber } from "./scrubber.ts";

const words = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const LONGEST_PATH = 2048;
const MOST_SEGMENTS = 16;
const MOST_WORDS = 3;
const MOST_REMEMBERED = 1000;

/** What follows one of these is a name that can have slashes in it. */
const OPEN_ENDED = words(`
  secret secrets kv data metadata keys objects blobs files folders managedFolders contents documents variables parameters
  metrics metricDescriptors packages artifacts images refs branches tags paths raw hooks webhook webhooks proxy`);
/** These take two names, an owner's and their own. */
const TWO_NAMES = words("repos repositories");
/** These take exactly one, so a kind follows it whatever it looks like. */
const ONE_NAME = words(`
  namespaces projects zones regions locations orgs organizations accounts subscriptions resourceGroups buckets nodes
  clusters instances keyRings users teams`);
/** These take none: they only group kinds. */
const GROUPS = words("sys auth agent global actions git preview admin identity repository");
/** The few kinds that are no plurals, and yet leave after a name. */
const SINGULAR = words("status health healthz ready version config protection scale token graphql qemu lxc");
const VERBS = words("create get list update delete");
const LISTED = [OPEN_ENDED, TWO_NAMES, ONE_NAME, GROUPS, SINGULAR];
/** Google's storage API abbreviates. */
const SPELLED_OUT = new Map([
  ["b", "buckets"],
  ["o", "objects"],
]);
/** Where Vault mounts its engines unless the user chooses a name. */
const VAULT_MOUNTS = words("secret kv pki transit database ssh aws azure gcp cubbyhole");

const VERSION = /^(?:v\d{1,2}(?:\.\d)?(?:(?:alpha|beta)\d?)?|\d\.\d|beta|alpha|20\d\d-\d\d-\d\d)$/;
const API = /^(?:api\d?|rest|json)$/;
const ID = /^\d+$|^[\da-f]{8}-[\da-f-]{27}$|^[\da-f]{32}$/i;

const isListed = (segment: string): boolean => LISTED.some((list) => list.has(segment));
const isPlural = (segment: string): boolean => /[^su]s$/.test(segment);

/** Kubernetes writes `configmaps`. */
const isRunTogether = (word: string): boolean =>
  [...word].some(
    (_, at) => at >= 3 && at <= word.length - 3 && [word.slice(0, at), word.slice(at)].every(isCommonWord),
  );

/** A run has few kinds, and asks for them thousands of times. */
const knownWords = new Set<string>();

function isMadeOfWords(segment: string): boolean {
  if (knownWords.has(segment)) return true;
  if (!/^[a-z][A-Za-z_-]{1,48}$/.test(segment)) return false;
  const parts = segment.split(/[_-]|(?=[A-Z])/);
  const isMade =
    parts.length <= MOST_WORDS && (parts.every(isCommonWord) || (isPlural(segment) && isRunTogether(segment)));
  // A copy: a slice of a line would keep its whole chunk alive.
  if (isMade && knownWords.size < MOST_REMEMBERED) knownWords.add(Buffer.from(segment).toString());
  return isMade;
}

/** How many segments only say which API this is, as `/api/v3` and `/apis/apps/v1` do. */
function lengthOfRoot(segments: string[], provider: string | undefined): number {
  const versionAt = segments.slice(0, 3).findIndex((segment) => VERSION.test(segment));
  const mayBeName = segments.slice(0, versionAt).some((segment) => isPlural(segment) || OPEN_ENDED.has(segment));
  let length = versionAt >= 0 && (!mayBeName || segments[0] === "apis") ? versionAt + 1 : 0;
  while (length < segments.length && (API.test(segments[length] ?? "") || segments[length] === provider)) length++;
  return length;
}

/** Elasticsearch and CouchDB mark their own words with an underscore. A container registry ends with its own. */
const beginsWithName = (segments: string[]): boolean =>
  segments[1]?.startsWith("_") === true ||
  /\/(?:manifests\/[^/]+|blobs\/(?:sha256|uploads).*|tags\/list)$/.test(segments.join("/"));

function kindsAmong(segments: string[], hasRoot: boolean, isType: (segment: string) => boolean): string[] {
  if (beginsWithName(segments)) return ["*"];
  const kept: string[] = [];
  let [kind, namesLeft] = ["", 0];
  for (const [at, segment] of segments.entries()) {
    const isLast = at === segments.length - 1;
    const isCounted = ONE_NAME.has(kind) || TWO_NAMES.has(kind);
    // Many APIs group their kinds, as `/api/dcim/devices/7` does. An id after the second word shows it, or a first that is no kind.
    if (at === 1 && !isCounted && !OPEN_ENDED.has(kind) && isPlural(segment)) {
      const followsNoKind = hasRoot && kind === "*" && !isPlural(segments[0] ?? "");
      if (followsNoKind || ID.test(segments[2] ?? "")) namesLeft = 0;
    }
    if (namesLeft > 0) {
      if (isLast && !isCounted && !OPEN_ENDED.has(kind) && VERBS.has(segment)) return [...kept, segment];
      kept.push("*");
      namesLeft--;
      // A common word here may as well be a kind, and then the names are not where they are thought to be.
      if (OPEN_ENDED.has(kind) || (!isCounted && isMadeOfWords(segment))) return kept;
    } else if (ID.test(segment)) {
      kept.push("*");
    } else {
      const followsName = at === 0 ? !hasRoot : kept.at(-1) === "*";
      const spelled = (hasRoot && SPELLED_OUT.get(segment)) || segment;
      const mayBeKind = isPlural(spelled) || !followsName;
      kind = isListed(spelled) || (mayBeKind && (isMadeOfWords(spelled) || isType(spelled))) ? spelled : "*";
      kept.push(kind);
      namesLeft = GROUPS.has(kind) ? 0 : TWO_NAMES.has(kind) ? 2 : 1;
    }
  }
  return kept;
}

/** In Vault all of a path is the user's, but for the start of those that belong to Vault itself. */
function kindsInVault([mount = "", next, ...rest]: string[]): string[] {
  if (next === undefined) return ["*"];
  const isOwn = mount === "auth" ? next === "token" : (mount === "sys" || mount === "identity") && isMadeOfWords(next);
  if (isOwn) return [mount, next, ...(rest.length > 0 ? ["*"] : [])];
  return VAULT_MOUNTS.has(mount) || mount === "auth" ? [mount, "*"] : ["*"];
}

/** The path without its root, with a star for each name. */
export function kindsInPath(path: string, provider: string | undefined, scrub: Scrubber): string {
  // An API's own nouns are no common words, but its provider names its resource types for them.
  const isType = (segment: string): boolean =>
    /^[a-z_-]{2,48}$/.test(segment) &&
    scrub.known.isGraphName(`${provider}_${segment.replaceAll("-", "_").replace(/s$/, "")}`);
  const all = path.slice(0, LONGEST_PATH).split("/").filter(Boolean);
  const rootLength = lengthOfRoot(all, provider);
  const segments = all.slice(rootLength, rootLength + MOST_SEGMENTS);
  const kinds = provider === "vault" ? kindsInVault(segments) : kindsAmong(segments, rootLength > 0, isType);
  const shown = kinds.map((kind) => (kind !== "*" && scrub.isKnownValue(kind) ? "*" : kind));
  return shown.length > 0 && shown.every((kind) => kind === "*") ? "/*" : `/${shown.join("/")}`;
}
