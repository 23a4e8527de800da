// What is kept of a request's URL: its host, the kinds of thing in its path, and keyed hashes that tell it from others.
import type { FieldReader } from "../plugin/rpc-records.ts";
import { kindsInPath } from "../scrub/path-kinds.ts";
import { hostOf } from "./facts.ts";

export const hostField: FieldReader = (value, facts, scrub) => {
  facts.host = hostOf(value, scrub) ?? facts.host;
};

/** `Microsoft.Network/virtualNetworks/subnets`. In Azure's paths, kinds always alternate with the user's names. */
function azureTypeIn(path: string): string | undefined {
  if (!/^\/(?:subscriptions|providers)(?:\/|$)/.test(path)) return undefined;
  const parts = path.slice(0, 4096).split("/").slice(1);
  const namespaceAt = parts.findLastIndex(
    (part, at) => at % 2 === 1 && parts[at - 1] === "providers" && part.includes("."),
  );
  const kinds = parts.filter((_, at) => at > namespaceAt && at % 2 === 0);
  return namespaceAt < 0 ? kinds.at(-1) : [parts[namespaceAt], ...kinds].join("/");
}

const AZURE_TYPE = /^[A-Za-z][A-Za-z./]{0,120}$/;
const LATER_PAGE =
  /(?:^|&)(?:\$|%24)?(?:page(?:[_.-]|\[|%5B)?(?:number|no|num|token|offset|cursor)?(?:\]|%5D)?|offset|cursor|marker|continue|after|skip(?:token)?|start(?:At|Index|ing_after)?|(?:next|continuation)[_-]?(?:page)?[_-]?token)=(?![01]?(?:&|$))[^&]*/gi;
/** Seconds since 1970, or a date. A start that moves with the clock is a poll's. */
const START_TIME = /(?:^|&)(?:start|after)=(?:1\d{9}(?:\d{3})?(?:&|$)|\d{4}-\d\d-\d\d)/gi;

/** Takes a whole URL, or a path with its query. */
export const urlField: FieldReader = (value, facts, scrub) => {
  const [, origin, path = "", query] = /^(\w{1,8}:\/\/[^/?]*)?([^?#]*)(?:\?([^#]*))?/.exec(value) ?? [];
  if (!origin && !path.startsWith("/")) return;
  if (origin) hostField(value, facts, scrub);
  facts.target = scrub.standIn(path || "/") + (query ? `?${scrub.standIn(query)}` : "");
  const page = query && `&${query}`.replace(START_TIME, "&").match(LATER_PAGE)?.join("");
  facts.page = page ? scrub.standIn(page) : undefined;
  // Without its host, what looks like a path is the rest of a password.
  facts.kinds = origin && !facts.host ? "/*" : kindsInPath(path, facts.provider, scrub);
  if (facts.provider?.startsWith("az")) facts.azureType = scrub.word(azureTypeIn(path), AZURE_TYPE);
};
