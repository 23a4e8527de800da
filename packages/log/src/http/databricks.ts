// databricks-sdk-go logs each attempt once, after its answer: `POST /api/2.1/jobs/create`, the request's lines behind
// `>`, and the response's behind `<`.
import { rpcFields } from "../plugin/rpc-records.ts";
import { errorCode, hostOf, invocationOf, METHOD, STATUS, wholeExchange } from "./facts.ts";
import type { MessageFamily } from "./message-family.ts";
import { urlField } from "./url.ts";

const REQUEST = /^([A-Z]{3,10}) (\/\S*)/;

export const databricks: MessageFamily = {
  name: "databricks",
  opens: (line, provider) => provider === "databricks" && REQUEST.test(line),
  fields: new Map(Object.entries(rpcFields)),
  readMessageLine(line, facts, scrub) {
    if (facts.target === undefined) {
      const [, method, target = ""] = REQUEST.exec(line) ?? [];
      facts.method = scrub.word(method, METHOD);
      urlField(target, facts, scrub);
    } else if (line.startsWith("> * Host: ")) {
      facts.host ??= hostOf(line.slice("> * Host: ".length).trim(), scrub);
    } else if (Number(facts.status) >= 400) {
      facts.code ??= errorCode(/^< +"error_code": ?"(\w{1,80})"/.exec(line)?.[1], scrub);
    } else if (!facts.answered && /^< (?:HTTP\/|Error: )/.test(line)) {
      facts.answered = "yes";
      facts.status = scrub.word(/^< HTTP\/[\d.]{1,3} (\d{3})/.exec(line)?.[1], STATUS);
    }
  },
  events(facts) {
    const call = invocationOf(`databricks ${facts.rpc}`, facts);
    return facts.answered ? wholeExchange(call, facts, call) : [];
  },
};
