// go-azure-sdk dumps a request once, and only the last answer. The attempts between show in go-retryablehttp's lines.
// Other providers write the same lines with their dumps inside the loop, where these would count each attempt twice.
import type { Facts } from "../plugin/state.ts";
import type { DumpFamily } from "./dump-family.ts";
import { goDurationMs, httpRequest, httpResult, invocationOf, STATUS } from "./facts.ts";
import { urlField } from "./url.ts";

const PROVIDERS = new Set(["azurerm", "azurestack", "azuread"]);
const CALL =
  /^(?:[\d/: ]{0,20}\[ERR\] )?([A-Z]{3,10}) (https?:\/\/\S+?):?(?: \(status: (\d{3})\):)? (?:request failed:|retrying in (\S{1,40}) \()/;
const UNANSWERED = /^(?:Request to |AzureAD Request for \S+ \([A-Z]+ )(\S+?)\)? completed with no response/;

export const azureRetries: DumpFamily = {
  name: "azure-retries",
  open(message, { scrub }, provider) {
    if (!PROVIDERS.has(provider)) return undefined;
    const [, method, url = UNANSWERED.exec(message)?.[1], status, pause] = CALL.exec(message) ?? [];
    if (!url) return undefined;
    const facts: Facts = { provider, method, status: scrub.word(status, STATUS) };
    urlField(url, facts, scrub);
    const invocation = method && invocationOf(`${provider} `, facts);
    const retryInMs = pause === undefined ? undefined : goDurationMs(pause);
    return {
      events: [{ ...httpRequest("", facts), ...httpResult("", facts), kind: "http_end", invocation, retryInMs }],
    };
  },
};
