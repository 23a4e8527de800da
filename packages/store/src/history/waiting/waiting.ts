import type { Store } from "../database/store.ts";
import { holdLease, releaseLease } from "./lease.ts";
import {
  limitSpans,
  oldestSpans,
  type RunProgress,
  removeNotices,
  removeSpans,
  saveProgress,
  type WaitingSpans,
  waitingNotices,
} from "./progress.ts";
import {
  activeRuns,
  appendRecords,
  backlogs,
  isUnattended,
  readRecords,
  runsAmong,
  type SentRecord,
  type WaitingRun,
  waitingBeginning,
} from "./records.ts";
import { removeLogs } from "./remove.ts";

export type Waiting = ReturnType<typeof waitingIn>;

/** What takes the place of Kafka and Redis for a `serve` alone. Each method is described where it is written. */
export const waitingIn = (store: Store) => ({
  holdLease: (owner: string, how?: { byForce: boolean }) => holdLease(store, owner, how),
  releaseLease: (owner: string) => releaseLease(store, owner),
  isUnattended: (wanted: { spans: boolean }) => isUnattended(store, wanted),
  append: (records: SentRecord[]) => appendRecords(store, records),
  activeRuns: () => activeRuns(store),
  runsAmong: (ids: string[]) => runsAmong(store.db, ids),
  backlogs: () => backlogs(store),
  idsBeginning: (id: string) => waitingBeginning(store, id),
  records: (ranges: Parameters<typeof readRecords>[1]) => readRecords(store, ranges),
  removeLogs: (runs: WaitingRun[]) => removeLogs(store, runs),
  saveProgress: (owner: string, progress: RunProgress[]) => saveProgress(store, owner, progress),
  oldestSpans: (maxBytes: number) => oldestSpans(store, maxBytes),
  removeSpans: (spans: WaitingSpans[]) => removeSpans(store, spans),
  limitSpans: (maxBytes: number) => limitSpans(store, maxBytes),
  notices: () => waitingNotices(store),
  removeNotices: (names: string[]) => removeNotices(store, names),
});
