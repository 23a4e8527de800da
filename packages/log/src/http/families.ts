// The providers whose lines say more than their HTTP form does. Any other is read by wire-dump.ts, fields.ts and loose.ts.
import type { RecordKind } from "../plugin/rpc-records.ts";
import { awsV1 } from "./aws-v1.ts";
import { awsV2 } from "./aws-v2.ts";
import { azapi } from "./azapi.ts";
import { azureUnanswered } from "./azure-unanswered.ts";
import { cloudflare } from "./cloudflare.ts";
import { databricks } from "./databricks.ts";
import type { DumpFamily } from "./dump-family.ts";
import { sdkRecords } from "./fields.ts";
import { githubSleep } from "./github.ts";
import type { MessageFamily } from "./message-family.ts";
import { resty, restyMessage } from "./resty.ts";
import { retryableHttp } from "./retryable-http.ts";

/** Those that log a fixed message with `key=value` fields. */
export const structuredHttp: Record<string, RecordKind>[] = [awsV2, sdkRecords, retryableHttp];

/** Cloudflare and resty both open with a blank line, and the next tells them apart. */
const afterBlankLine: MessageFamily = {
  ...cloudflare,
  readMessageLine(line, facts, scrub) {
    if (facts.part === undefined && restyMessage.opens(line, "")) facts.part = "resty";
    (facts.part === "resty" ? restyMessage : cloudflare).readMessageLine?.(line, facts, scrub);
  },
  events: (facts, context) => (facts.part === "resty" ? restyMessage : cloudflare).events(facts, context),
};

/** Those that log an exchange as a message of several lines, with fields after it. */
export const messageFamilies: MessageFamily[] = [databricks, afterBlankLine, restyMessage];

/** Those whose lines add to a dump, or stand for one. */
export const dumpFamilies: DumpFamily[] = [awsV1, azureUnanswered, azapi, githubSleep, resty];
