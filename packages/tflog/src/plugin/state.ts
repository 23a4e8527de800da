import type { WireDump } from "../http/dump-family.ts";
import type { LongLine } from "./long-line.ts";

/** What a provider's lines have left half-said. It is stored in snapshots, so it holds scrubbed text only. */
export interface PluginReading {
  dumps: WireDump[];
  /** Up to 0.9, only the first line of a built-in provider's record says which provider wrote it. */
  lastBuiltIn?: string;
  longLines?: LongLine[];
  /** azapi's SDK logs its requests, so the provider's own account of each only adds an error code. */
  azureSdkLogs?: true;
  /** The causes of hidden keys that the run has been told of. */
  hiddenBy?: string[];
}
