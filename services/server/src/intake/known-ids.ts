// What must be looked up before a token's records can be judged.

import type { LiveSource } from "@tfwalk/model/live-view";
import { type History, type IdInUse, type Owner, storable } from "@tfwalk/store/history";
import type { EventsRecord } from "@tfwalk/stream";
import pTimeout from "p-timeout";
import { groupIdsOf } from "./groups.ts";
import { LIMITS } from "./limits.ts";

export interface Lookups {
  history: Pick<History, "owners" | "listTokens">;
  live: Pick<LiveSource, "unfinished">;
  /** The live runs are the parsers', and not this machine's. */
  inFleet: boolean;
}

export interface KnownIds {
  owners: Map<string, Owner>;
  /** Of the ids that are nobody's, and of the runs that have ended or are another token's. */
  inUse: Map<string, IdInUse>;
  /** Counted only if a run may be new. */
  openRuns: number;
  /** The owners that have no token any more. */
  revoked: Set<string>;
}

/** Records are taken while the live view is away. A parser then keeps them out of a run that came through Kafka. */
const LIVE_WAIT_MS = 500;

/** History knows nothing of a run that came another way until it has spans, and of its groups until it ends. */
async function addLiveRuns({ live, inFleet }: Lookups, ids: Set<string>, inUse: Map<string, IdInUse>): Promise<void> {
  const going = await pTimeout(live.unfinished({ fresh: false }), { milliseconds: LIVE_WAIT_MS }).catch(() => {});
  for (const { id, traceId, jobId, project } of going?.runs ?? []) {
    // One that was cut off is known only by its id.
    if (!traceId) continue;
    for (const each of [id, traceId, storable(jobId)].filter((one) => ids.has(one))) {
      const { projects = [], run } = inUse.get(each) ?? {};
      // A runner with this machine's state directory shows its run there as well as sending it.
      const isOpen = inFleet && each === id;
      inUse.set(each, { projects: [...projects, storable(project)], run: run ?? (isOpen ? "open" : undefined) });
    }
  }
}

export async function lookUp(lookups: Lookups, token: string, records: EventsRecord[]): Promise<KnownIds> {
  const { history } = lookups;
  const runIds = new Set(records.map(({ runId }) => runId));
  const groupIds = records.flatMap(({ runId, context }) => (context ? groupIdsOf(runId, context, token) : []));
  const ids = [...new Set([...runIds, ...groupIds])];
  const owners = await history.owners.of(ids);

  const unowned = ids.filter((id) => !owners.has(id));
  const runOwners = [...runIds].flatMap((id) => owners.get(id) ?? []);
  const doubtful = runOwners.filter((owner) => owner.token !== token || owner.state !== "open").map(({ id }) => id);
  const inUse = await history.owners.idsInUse([...unowned, ...doubtful]);
  if (unowned.length > 0) await addLiveRuns(lookups, new Set(unowned), inUse);

  const mayBeNew = runOwners.filter(({ kind }) => kind !== "group").length < runIds.size;
  const openRuns = mayBeNew ? await history.owners.countOpen(token, Date.now() - LIMITS.silenceMs) : 0;
  const revoked = new Set(runOwners.map((owner) => owner.token).filter((name) => name !== token));
  if (revoked.size > 0) for (const { grant } of await history.listTokens()) revoked.delete(grant.name);
  return { owners, inUse, openRuns, revoked };
}
