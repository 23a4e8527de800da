export interface Topics {
  /** Scrubbed events, keyed by run. */
  logs: string;
  /** Finished spans, keyed by run. */
  spans: string;
  /** Records that a service could not use, with the reason in a header. */
  dead: string;
}

export const topicsOf = (prefix: string): Topics => ({
  logs: `${prefix}.logs`,
  spans: `${prefix}.spans`,
  dead: `${prefix}.dead`,
});

export interface OutgoingRecord {
  topic: string;
  /** By default the key decides. */
  partition?: number;
  key: string | Buffer | null;
  value: string | Buffer | null;
  headers?: Record<string, string>;
}

export interface IncomingRecord {
  offset: bigint;
  timestampMs: number;
  key: Buffer | null;
  value: Buffer | null;
}
