import { messageOf, OutageError } from "@tfwalk/host";
import { DiskMarginError } from "@tfwalk/host/disk";
import type { SpanBatch } from "@tfwalk/model";
import type { History } from "@tfwalk/store/history";
import { type DecodeFault, decodeAllSpans } from "@tfwalk/stream/decode";

export type StoreFault = DecodeFault | "failed";

/** What became of each record: its number of spans if they are safe, or else why they never will be. */
export type StoreOutcome = number | { fault: StoreFault; detail: string };

/** Of SQLite's codes and the system's, those that a statement does not bring on itself. */
const OUTAGE_CODE = /^(SQLITE_(?!CONSTRAINT|TOOBIG|MISMATCH|RANGE)|E[A-Z]+$)/;

const isOutage = (error: NodeJS.ErrnoException): boolean =>
  OUTAGE_CODE.test(String(error.code)) || error instanceof OutageError || error instanceof DiskMarginError;

/** Gives the error, unless it is an outage: that is thrown, so that the records come again. */
const faultOfAdding = (history: Pick<History, "addSpans">, batches: SpanBatch[]): Promise<string | undefined> =>
  history.addSpans(batches).then(
    () => undefined,
    (error) => {
      if (isOutage(error)) throw error;
      return messageOf(error);
    },
  );

/** A run that a record tells of. One with no `resource` has ended. */
export interface HeardRun {
  runId: string;
  resource?: SpanBatch["resource"];
  used?: SpanBatch["used"];
}

function runsIn(batches: SpanBatch[]): HeardRun[] {
  const runs = new Map<string, HeardRun>();
  for (const { runId, resource, spans, used } of batches)
    runs.set(runId, spans.some(({ type }) => type === "run" || type === "job") ? { runId } : { runId, resource, used });
  return [...runs.values()];
}

/** A run that cannot be stored costs no other its place. Gives why not, by run. */
export async function storeBatches(
  history: Pick<History, "addSpans">,
  batches: SpanBatch[],
): Promise<Map<string, string>> {
  const faults = new Map<string, string>();
  if ((await faultOfAdding(history, batches)) === undefined) return faults;
  for (const id of new Set(batches.map(({ runId }) => runId))) {
    const own = batches.filter(({ runId }) => runId === id);
    const fault = await faultOfAdding(history, own);
    if (fault !== undefined) faults.set(id, fault);
  }
  return faults;
}

/** Records of the spans topic, each run's in order. */
export async function storeRecords(
  history: Pick<History, "addSpans">,
  values: (Uint8Array | null)[],
): Promise<{ fates: StoreOutcome[]; runs: HeardRun[] }> {
  const decoded = values.map((value) => decodeAllSpans(value && Buffer.from(value)));
  const batches = decoded.flatMap((one) => ("record" in one ? one.record : []));
  const faults = await storeBatches(history, batches);
  const fates = decoded.map((one): StoreOutcome => {
    if ("fault" in one) return one;
    const { runId, spans } = one.record;
    const fault = faults.get(runId);
    return fault === undefined ? spans.length : { fault: "failed", detail: `run ${runId}: ${fault}` };
  });
  return { fates, runs: runsIn(batches) };
}
