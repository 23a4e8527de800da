// To read another provider's HTTP calls, describe its lines in a file beside this one and list it here.
import type { RecordKind } from "../plugin/rpc-records.ts";
import { awsV1 } from "./aws-v1.ts";
import { awsV2 } from "./aws-v2.ts";
import { awsV2Dump } from "./aws-v2-dump.ts";
import { azurerm } from "./azurerm.ts";
import { google } from "./google.ts";
import { retryableHttp } from "./retryable-http.ts";
import { sdkTransport } from "./sdk-transport.ts";
import type { DumpFamily } from "./wire-dump.ts";

/** Those that log a message with `key=value` fields. */
export const structuredHttp: Record<string, RecordKind>[] = [awsV2, sdkTransport, retryableHttp];

/** Those that log an exchange as it went over the wire. */
export const dumpFamilies: DumpFamily[] = [awsV1, awsV2Dump, google, azurerm];
