// A run that is refused its lock ends at once, long before any alert, and its log does not say who had the lock.

import { type LockHolder, nameHolder, type Span } from "@tfwalk/model";
import { describeRun } from "@tfwalk/store/live/describe";
import type { TracedRun } from "@tfwalk/trace";
import pTimeout from "p-timeout";

/** A wrapped command's exit waits for this. */
const LOOK_UP_MS = 500;
/** Whoever has the lock now need not be who had it when an older log was written. */
const FRESH_MS = 5000;

const isRefusedLock = ({ attributes, error }: Span): boolean =>
  attributes["terraform.step"] === "state_lock" && error !== undefined;

/** It does not ask the waiting run's own socket, which a busy process is slow to answer. */
export async function lockHolderFor(run: TracedRun, state: string | undefined): Promise<LockHolder | undefined> {
  const { localHolderFor } = await import("@tfwalk/store/live/local/viewer");
  const refused = describeRun({ run, heardAtMs: Date.now() }, Date.now(), true);
  return localHolderFor({ ...refused, lock: { status: "waiting", backend: run.assembly.backend.name } }, state);
}

/** If these are the last spans of a refused run, puts on its own span the live run that has the lock. */
export async function noteLockHolder(
  run: TracedRun,
  spans: Span[],
  state: string | undefined,
): Promise<LockHolder | undefined> {
  const own = spans.findLast(({ type }) => type === "run");
  if (!own || !spans.some(isRefusedLock) || Date.now() - own.endUs / 1000 > FRESH_MS) return undefined;
  const holder = await pTimeout(lockHolderFor(run, state), { milliseconds: LOOK_UP_MS }).catch(() => undefined);
  // What Terraform printed is surer.
  if (!holder || own.attributes["terraform.lock.holder"]) return undefined;
  // The span may be read by a team that is not to see the holder's project.
  const isOwn = holder.project === run.context.resource["terraform.project"];
  own.attributes["terraform.lock.holder"] = isOwn ? nameHolder(holder) : "a run of another project";
  if (!holder.certain) own.attributes["terraform.lock.holder_inferred"] = true;
  return holder;
}
