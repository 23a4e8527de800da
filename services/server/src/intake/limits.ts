const MIB = 1024 * 1024;

/**
 * docs/reference/limits.md or docs/internals/formats.md states each of these. A request's size is in
 * `@tfwalk/stream/http-protocol`, since senders need it.
 */
export const LIMITS = {
  /** Under a Kafka broker's default limit, however badly it packs. */
  recordBytes: 1_000_000,
  recordDepth: 8,
  textLength: 8192,
  listLength: 20_000,
  /** History keeps as many. */
  attributes: 128,
  /** Every record of a run's spans repeats them. */
  attributesLength: 32 * 1024,
  /** Some decades later, microseconds are no longer whole numbers. */
  lastYear: 2199,

  /** Of one token, in this many seconds. */
  rateSeconds: 10,
  rate: { requests: 10_000, bytes: 64 * MIB, runs: 1000 },
  /** With this many, a token's requests wait unless they carry on one of them. */
  openRuns: 500,
  openRunsAtMost: 750,
  /** A run that is silent for this long no longer counts as open. */
  silenceMs: 10 * 60_000,
  /** Of its records that the stages of a serve alone have not read. */
  unreadBytes: 256 * MIB,

  /** Of the requests that are under way. Every token can have `leastHeldBytes`, whatever the others hold. */
  heldBytes: 48 * MIB,
  allHeldBytes: 192 * MIB,
  leastHeldBytes: 2 * MIB,
  heldRequests: 2000,
  /** Within a request's body. */
  pauseMs: 30_000,
} as const;
