import { messageOf, OutageError } from "@tfwalk/host";
import type { SpanBatch } from "@tfwalk/model";
import type { History } from "@tfwalk/store/history";
import { type DecodeFault, decodeAllSpans } from "@tfwalk/stream/decode";

export type StoreFault = DecodeFault | "failed";

/** What became of each record: its number of spans if they are safe, or else why they never will be. */
export type StoreOutcome = number | { fault: StoreFault; detail: string };

/** Gives the error, unless it is an outage: that is thrown, so that the records come again. */
const faultOfAdding = (history: Pick<History, "addSpans">, batches: SpanBatch[]): Promise<string | undefined> =>
  history.addSpans(batches).then(
    () => undefined,
    (error) => {
      if (error instanceof OutageError) throw error;
      return messageOf(error);
    },
  );

/** A run that a record tells of. One with no `resource` has ended. */
export interface HeardRun {
  runId: string;
  resource?: SpanBatch["resource"];
}

function runsIn(batches: SpanBatch[]): HeardRun[] {
  const runs = new Map<string, HeardRun>();
  for (const { runId, resource, spans } of batches)
    runs.set(runId, spans.some(({ type }) => type === "run" || type === "job") ? { runId } : { runId, resource });
  return [...runs.values()];
}

/** Records of the spans topic, each run's in order. A run that cannot be stored costs no other its place. */
export async function storeRecords(
  history: Pick<History, "addSpans">,
  values: (Uint8Array | null)[],
): Promise<{ fates: StoreOutcome[]; runs: HeardRun[] }> {
  const decoded = values.map((value) => decodeAllSpans(value && Buffer.from(value)));
  const batches = decoded.flatMap((one) => ("record" in one ? one.record : []));
  const faults = new Map<string, string | undefined>();
  if ((await faultOfAdding(history, batches)) !== undefined) {
    for (const id of new Set(batches.map(({ runId }) => runId))) {
      const own = batches.filter(({ runId }) => runId === id);
      faults.set(id, await faultOfAdding(history, own));
    }
  }
  const fates = decoded.map((one): StoreOutcome => {
    if ("fault" in one) return one;
    const { runId, spans } = one.record;
    const fault = faults.get(runId);
    return fault === undefined ? spans.length : { fault: "failed", detail: `run ${runId}: ${fault}` };
  });
  return { fates, runs: runsIn(batches) };
}
