// go-azure-sdk and autorest say so when a request that they dumped got no answer.
import type { Facts } from "../plugin/state.ts";
import type { DumpFamily } from "./dump-family.ts";
import { urlField } from "./url.ts";

const UNANSWERED = /^(?:Request to |AzureAD Request for \S+ \([A-Z]+ )(\S+?)\)? completed with no response/;

export const azureUnanswered: DumpFamily = {
  name: "azure-unanswered",
  open(message, { scrub }, provider) {
    const url = UNANSWERED.exec(message)?.[1];
    if (!url) return undefined;
    const facts: Facts = { provider };
    urlField(url, facts, scrub);
    return { events: [{ kind: "http_end", pair: "", provider, target: facts.target }] };
  },
};
