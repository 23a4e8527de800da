// The providers whose lines say more than their HTTP form does. Any other is read by wire-dump.ts, fields.ts and loose.ts.
import type { RecordKind } from "../plugin/rpc-records.ts";
import { awsV1 } from "./aws-v1.ts";
import { awsV2 } from "./aws-v2.ts";
import { azapi } from "./azapi.ts";
import { azureRetries } from "./azure-retries.ts";
import { cloudflare } from "./cloudflare.ts";
import { databricks } from "./databricks.ts";
import type { DumpFamily } from "./dump-family.ts";
import { sdkRecords } from "./fields.ts";
import { githubSleep } from "./github.ts";
import type { MessageFamily } from "./message-family.ts";
import { resty } from "./resty.ts";
import { retryableHttp } from "./retryable-http.ts";

/** Those that log a fixed message with `key=value` fields. */
export const structuredHttp: Record<string, RecordKind>[] = [awsV2, sdkRecords, retryableHttp];

/** Those that log an exchange as a message of several lines, with fields after it. */
export const messageFamilies: MessageFamily[] = [databricks, cloudflare];

/** Those whose lines add to a dump, or stand for one. */
export const dumpFamilies: DumpFamily[] = [awsV1, azureRetries, azapi, githubSleep, resty];
