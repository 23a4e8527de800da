// A run's trace and its job are groups that it shares with other runs. One CI job may use the tokens of two teams, so
// a run whose group is another team's is not refused: its team has a group of its own, under an alias.
import { createHash } from "node:crypto";
import { traceParentOf } from "@tfwalk/host/context/traceparent";
import type { RunContext } from "@tfwalk/model";
import { storable } from "@tfwalk/store/history";

const JOB_ID = "terraform.job.id";

const aliasOf = (id: string, salt: string): string =>
  createHash("sha256").update(`${salt}\n${id}`).digest("hex").slice(0, 32);

const groupsOf = (runId: string, context: RunContext): { trace: string; job: string } => ({
  trace: traceParentOf(runId, context).traceId,
  job: storable(context.resource[JOB_ID]),
});

/** The ids that `inOwnGroups` may ask for, but for the last resort. */
export const groupIdsOf = (runId: string, context: RunContext, token: string): string[] =>
  Object.values(groupsOf(runId, context)).flatMap((id) => (id && id !== runId ? [id, aliasOf(id, token)] : []));

/** @param join whether the token may use the id, which is then its own if it was nobody's */
export function inOwnGroups(
  runId: string,
  context: RunContext,
  token: string,
  join: (id: string) => boolean,
): RunContext {
  // Anyone can work out a token's alias and take it first, but not that of a run which has yet to come.
  const ownId = (id: string): string =>
    !id || id === runId ? id : ([id, aliasOf(id, token)].find(join) ?? aliasOf(id, runId));
  const sent = groupsOf(runId, context);
  const [traceId, jobId] = [ownId(sent.trace), ownId(sent.job)];
  const { parentSpanId } = traceParentOf(runId, context);
  return {
    ...context,
    ...(jobId !== sent.job && { resource: { ...context.resource, [JOB_ID]: jobId } }),
    ...(traceId !== sent.trace && { traceId, traceparent: parentSpanId && `00-${traceId}-${parentSpanId}-01` }),
  };
}
