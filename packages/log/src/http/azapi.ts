// The azapi provider. Azure's SDK logs each attempt as it leaves and as it is answered, in a layout of its own. Then
// the provider logs the same exchange as `Live traffic`, which alone can have the body.

import type { HttpEventBody } from "../events/http-events.ts";
import type { Facts, WireDump } from "../plugin/state.ts";
import type { LineContext } from "../runs/log-stream.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import type { DumpFamily } from "./dump-family.ts";
import { errorCodeInBody, httpResult, invocationOf, METHOD, STATUS, wholeExchange } from "./facts.ts";
import { urlField } from "./url.ts";

const SDK_LINE =
  /^(?:\w{3} [ \d]\d [\d:.]{8,18} )?(?:Request|Response): ==> (OUTGOING REQUEST|REQUEST\/RESPONSE) \(Try=/;

/** The line may be cut or have a tail, so it is not parsed whole. Inside its strings every quote is escaped. */
function readLiveTraffic(json: string, { scrub, reading }: LineContext, provider: string): HttpEventBody[] {
  const url = /"url": ?"([^"]{1,16384})"/.exec(json)?.[1];
  const statusAt = json.indexOf('"statusCode":');
  if (!url || statusAt < 0) return [];
  const response = json.slice(statusAt);
  const status = scrub.word(/^"statusCode": ?(\d{1,3})/.exec(response)?.[1], STATUS);
  const code = errorCodeInBody(response.slice(Math.max(0, response.indexOf('"body":'))), undefined, scrub);
  if (reading.azureSdkLogs)
    return Number(status) >= 400 && code ? [{ kind: "http_note", ...httpResult("", { status, code }) }] : [];

  const method = scrub.word(/"method": ?"(\w{1,10})"/.exec(json)?.[1], METHOD);
  const facts: Facts = { provider, method, status, code };
  urlField(url, facts, scrub);
  return wholeExchange("", facts, invocationOf(`${provider} `, facts));
}

/** Both of the SDK's records open with the method and URL. A response then repeats the request's headers. */
function asOnWire(line: string, { direction, part, facts }: WireDump, scrub: Scrubber): string[] {
  const content = line.trim();
  if (part !== "start") return [content];
  const [, method, url] = /^([A-Z]{3,10}) (\w{1,8}:\/\/\S+)$/.exec(content) ?? [];
  if (url && direction === "request") return [`${method} ${url} HTTP/1.1`];
  if (url) urlField(url, facts, scrub);
  if (content === "ERROR:") facts.unanswered = "yes";
  if (content.startsWith("RESPONSE Status: ")) return [content.replace("RESPONSE Status:", "HTTP/1.1")];
  return facts.unanswered || content === "" ? ["", ""] : [];
}

export const azapi: DumpFamily = {
  name: "azapi",
  open(message, context, provider) {
    if (message.startsWith("Live traffic: {")) return { events: readLiveTraffic(message, context, provider) };
    const what = SDK_LINE.exec(message)?.[1];
    if (!what) return undefined;
    context.reading.azureSdkLogs = true;
    return { direction: what === "OUTGOING REQUEST" ? "request" : "response" };
  },
  asOnWire,
};
