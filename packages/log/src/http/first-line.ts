// The first line of an HTTP message, as it goes over the wire or as curl and resty print it.
import type { Direction, Facts } from "../plugin/state.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import { METHOD, statusField } from "./facts.ts";
import { urlField } from "./url.ts";

const REQUEST_LINE = /^(?:> )?([A-Z]{3,10}) {1,2}((?:\/|https?:\/\/).*?) {1,2}HTTP\/[\d.]{1,3}(?:\s*$|: )/;
const STATUS_LINE = /^(?:< )?HTTP\/[\d.]{1,3} (\d{3}(?: .*)?)\s*$/;

/** Says which of the two the line is, if either. */
export function readFirstLine(line: string, facts: Facts, scrub: Scrubber): Direction | undefined {
  const status = STATUS_LINE.exec(line.slice(0, 256))?.[1];
  if (status) {
    statusField(status, facts, scrub);
    return facts.status ? "response" : undefined;
  }
  const [, method, target] = REQUEST_LINE.exec(line) ?? [];
  if (!target) return undefined;
  facts.method = scrub.word(method, METHOD);
  urlField(target, facts, scrub);
  return "request";
}
