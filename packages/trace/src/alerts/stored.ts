// The shape in which a watch is saved with its run.

import type { AlertKind, ProviderPhase, Wait } from "@tfwalk/model";
import { expectedShape, fieldsOf, type Shape, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Ledger } from "./ledger.ts";
import type { AlertDetails, AlertFinding, Notice, RunLabels, StallCause } from "./notice.ts";
import type { CoveredTime } from "./rules/covered-time.ts";
import type { EndedPhase, Episode, LongestCall, SlowInits } from "./rules/slow-init.ts";
import type { LateWork, Stall, StallEnding, Stalls } from "./rules/stall.ts";
import type { Throttling } from "./rules/throttling.ts";
import type { Thresholds } from "./thresholds.ts";
import type { Watch } from "./watch.ts";

const inferred = z.literal(true).optional();
const stuck = z.strictObject({ on: z.enum(["connecting", "unanswered"]), address: z.string(), port: z.number() });
const command = z.strictObject({ name: z.string(), connection: stuck.optional() });
const waitShape: Shape<Wait> = z.union([
  command.extend({ on: z.literal("process"), inferred }),
  z.strictObject({ on: z.literal("processes"), candidates: z.array(command), inferred }),
  stuck.extend({ inferred }),
  z.strictObject({ on: z.literal("processor"), name: z.string().optional(), inferred }),
]);

const detailsShape = fieldsOf<AlertDetails>({
  provider: z.string().optional(),
  alias: z.string().optional(),
  phase: word<ProviderPhase>().optional(),
  vertex: z.string().optional(),
  vertexInferred: inferred,
  call: z.string().optional(),
  waitingFor: waitShape.optional(),
  outOfMemory: z.boolean().optional(),
  blocked: z.number().optional(),
  others: z.array(z.strictObject({ vertex: z.string(), blocked: z.number() })).optional(),
  late: z.number().optional(),
  cause: word<StallCause>().optional(),
  usualMs: z.number().optional(),
  thresholdMs: z.number().optional(),
});

const labelsShape = fieldsOf<RunLabels>({
  project: z.string().optional(),
  unit: z.string().optional(),
  attributes: z.record(z.string(), z.string()).optional(),
  workspace: z.string().optional(),
  host: z.string().optional(),
  ciJob: z.string().optional(),
  ciUrl: z.string().optional(),
});

const findingFields = {
  kind: word<AlertKind>(),
  spanId: z.string(),
  firedUs: z.number(),
  summary: z.string(),
  details: detailsShape,
};
const findingShape = fieldsOf<AlertFinding>(findingFields);

const outcome = z.enum(["failed", "unfinished"]).optional();

export const noticeShape = fieldsOf<Notice>({
  ...findingFields,
  alertId: z.string(),
  status: z.enum(["firing", "resolved"]),
  resolvedUs: z.number().optional(),
  outcome,
  runId: z.string(),
  traceId: z.string(),
  place: labelsShape,
  silentMs: z.number(),
});

const thresholdsShape = fieldsOf<Thresholds>({
  slowInitMs: z.number(),
  slowInitMsByProvider: z.record(z.string(), z.number()),
  stalledMs: z.number(),
  stalledMsByType: z.record(z.string(), z.number()).optional(),
  throttledShare: z.number(),
  throttledMinMs: z.number(),
});

const ledgerShape = fieldsOf<Ledger>({
  runId: z.string(),
  traceId: z.string(),
  runSpanId: z.string(),
  place: labelsShape,
  thresholds: thresholdsShape,
  expected: expectedShape.optional(),
  lastEventUs: z.number(),
  silentMs: z.number(),
  alerts: z.map(z.string(), noticeShape),
  pending: z.array(noticeShape),
});

const callShape = fieldsOf<LongestCall>({
  name: z.string(),
  us: z.number(),
});

const phaseShape = fieldsOf<EndedPhase>({
  phase: word<ProviderPhase>().optional(),
  startUs: z.number(),
  call: z.string().optional(),
});

const episodeShape = fieldsOf<Episode>({
  provider: z.string().optional(),
  open: z.set(z.string()),
  count: z.number(),
  longestUs: z.number(),
  settledUs: z.number(),
  ending: z.string(),
  outcome,
});

const initsShape = fieldsOf<SlowInits>({
  calls: z.map(z.string(), callShape),
  phases: z.map(z.string(), z.array(phaseShape)),
  episodes: z.map(z.string(), episodeShape),
  keys: z.map(z.string(), z.string()),
  waits: z.map(z.string(), waitShape).optional(),
});

const lateShape = fieldsOf<LateWork>({
  finding: findingShape,
  block: z.string().optional(),
  recoveredUs: z.number().optional(),
});

const stallShape = fieldsOf<Stall>({
  key: z.string(),
  late: z.map(z.string(), lateShape),
  ended: z.number(),
  failed: z.number(),
  ending: fieldsOf<StallEnding>({ summary: z.string(), atUs: z.number(), outcome }).optional(),
  last: z.strictObject({ block: z.string().optional(), endUs: z.number() }).optional(),
});

const stallsShape = fieldsOf<Stalls>({
  open: z.map(z.string(), stallShape).optional(),
  marks: z.array(findingShape).optional(),
});

const coveredShape = fieldsOf<CoveredTime>({
  totalUs: z.number(),
  recent: z.array(z.tuple([z.number(), z.number()])),
  floorUs: z.number(),
});

const throttlingShape = fieldsOf<Throttling>({
  runStartUs: z.number().optional(),
  latestUs: z.number(),
  approvalUs: z.number(),
  lost: coveredShape,
  throttled: z.number(),
  found: findingShape.optional(),
});

export const watchShape = fieldsOf<Watch>({
  ledger: ledgerShape,
  inits: initsShape,
  stalls: stallsShape,
  throttling: throttlingShape,
});
