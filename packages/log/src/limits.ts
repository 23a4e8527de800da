const MIB = 1024 * 1024;

/** docs/reference/limits.md states those that a user can notice, with what happens past it. */
export const LIMITS = {
  lineLength: 16 * MIB,
  /** Text with no log line in it: an endless line, or the inside of a gzip bomb. */
  textWithoutRecord: 128 * MIB,
  zeroBytesBeforeFirstRecord: 4096,
  prefixLength: 1024,
  /** A graph dump, which is the only multi-line record that is held in memory. */
  recordLength: 64 * MIB,
  openRuns: 1000,
  /** Of one Terragrunt stack. Later ones have no known dependencies. */
  units: 2000,
  nameLength: 2048,
  freeTextLength: 300,
  /** In a run: lines beside a silence, and as many that repeat. */
  quotes: 20,
  speakers: 64,
  lockQueues: 256,
  /** Blocks, types and providers that an error may name. */
  graphNames: 10_000,
  /** Of `-var` and `-backend-config`, in a log's own command lines. */
  givenValues: 2000,
  givenValueLength: 1024,
  /** A known value with more words is masked only whole. */
  passphraseWords: 24,
  eventsAwaitingZone: 20_000,
  eventsAwaitingId: 20_000,
  moduleArguments: 200_000,
  namesPerEvent: 500,
  cycleMembers: 30,
  stackRows: 16,
} as const;

/** The input is no Terraform log, or is past a limit. The message says which, and is safe to show. */
export class UnreadableLogError extends Error {
  override name = "UnreadableLogError";
}
