import type { Origin } from "../text/stamp.ts";

/** What a provider's lines have left half-said. It is stored in snapshots, so it holds scrubbed text only. */
export interface PluginReading {
  dumps: WireDump[];
  /** Up to 0.9, only the first line of a built-in provider's record says which provider wrote it. */
  lastBuiltIn?: string;
  longLines?: LongLine[];
  /** azapi's SDK logs its requests, so the provider's own account of each only adds an error code. */
  azureSdkLogs?: true;
  httpHabits?: HttpHabit[];
  /** The causes of hidden keys that the run has been told of. */
  hiddenBy?: string[];
}

/** How a provider has logged its requests so far. */
export interface HttpHabit {
  provider: string;
  /** `exactly`: in dumps, or in the fields of a known library. `answers`: in its own way, and their answers too. */
  logs?: "exactly" | "answers";
  /** Those in its own way, before any answer. */
  requests: number;
  /** `asked`: it has logged a request line that may be only a text. `answered`: and then a status line, so it dumps so. */
  bare?: "asked" | "answered";
  /** The latest calls of a client that logs only those answers after which it tries again. */
  calls?: RetriedCall[];
}

export interface RetriedCall {
  invocation: string;
  /** The line that first told of it. */
  line: number;
  /** When its latest attempt begins, by the log's stamps. */
  dueUs: number;
  /** Events have told of it. */
  told?: true;
}

/** Scrubbed values, by the name that the record's kind gave them. */
export type Facts = Record<string, string | undefined>;

export interface PendingRecord {
  opening: string;
  facts: Facts;
  origin: Origin;
  /** The field whose value is on the `| ` lines that follow. */
  openField?: string;
  /** Its message goes on, and the fields will follow the last line of it. */
  inMessage?: true;
}

export interface LongLine {
  provider: string;
  record: PendingRecord;
  /** The end of the last piece, if it cut a field's name, or a value that may leave the log. */
  cutField: string;
}

export type Direction = "request" | "response";

export interface WireDump {
  provider: string;
  family: string;
  direction: Direction;
  part: "start" | "headers" | "body";
  linesLeft: number;
  origin: Origin;
  facts: Facts;
}
