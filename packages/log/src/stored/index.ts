// The reader's snapshot, which a tailer keeps in its position. docs/internals/formats.md says what a change to its shape takes.

import { type Format, fieldsOf, openStored, type Shape, word } from "@tfwalk/model/shape";
import * as z from "zod";
import type { Task } from "../events/backend-events.ts";
import type { Caveat, LogEvent, StepKind } from "../events/events.ts";
import { isLogEvent } from "../events/kinds.ts";
import { type ReaderSnapshot, SNAPSHOT_VERSION } from "../reader.ts";
import type { Banner, Continuation, Crash, HeldGraph, LogStream, Reading } from "../runs/log-stream.ts";
import type { OwnWork } from "../runs/own-work-state.ts";
import type { ClockSteps, RunLog } from "../runs/run-log.ts";
import type { Stack, Unit } from "../runs/units.ts";
import type { Zones } from "../runs/zone.ts";
import type { Envelopes } from "../text/envelopes.ts";
import { originFields, stampShape } from "./origin.ts";
import { keyRulesShape, knownShape, pendingRecordShape, pluginReadingFields } from "./plugin.ts";
import { quotesShape } from "./quotes.ts";

const yes = z.literal(true).optional();

const continuationShape: Shape<Continuation> = z.discriminatedUnion("of", [
  z.strictObject({ of: z.literal("graph") }),
  z.strictObject({ of: z.literal("invalid_graph"), ...originFields }),
  z.strictObject({ of: z.literal("error"), vertex: z.string(), lastLine: z.number() }),
  z.strictObject({ of: z.literal("errors"), node: z.string().optional(), vertex: z.string().optional() }),
  z.strictObject({ of: z.literal("plugin"), source: z.string(), record: pendingRecordShape.optional() }),
  z.strictObject({ of: z.literal("fields"), record: pendingRecordShape }),
]);

const graphShape = fieldsOf<HeldGraph>({
  rows: z.array(z.array(z.string())),
  lines: z.array(z.string()),
  indent: z.number(),
  untyped: yes,
  length: z.number(),
});

const crashShape = fieldsOf<Crash>({
  source: z.string().optional(),
  message: z.string().optional(),
  afterBanner: yes,
  linesLeft: z.number(),
  frames: z.number(),
});

const readingShape = fieldsOf<Reading>({
  ...pluginReadingFields,
  continuation: continuationShape.optional(),
  graph: graphShape.optional(),
  planned: z.enum(["nothing", "changes", "all changes"]).optional(),
  moduleArguments: z.array(z.array(z.string())).optional(),
  walkHasGraph: yes,
  walking: yes,
  hasWaitLines: yes,
  transform: z.strictObject({ name: z.string(), sinceUs: z.number() }).optional(),
  sawSources: yes,
  scan: z.strictObject({ ...originFields, providers: z.array(z.string()) }).optional(),
  writtenEchoLine: z.number().optional(),
  lastExpanded: z.string().optional(),
  testVisits: z.array(z.string()).optional(),
  hiddenRoots: z.number(),
  hasVisits: yes,
  schemaCallsDue: z.number(),
  schemaCallJustSeen: yes,
  crash: crashShape.optional(),
});

const ownWorkShape = fieldsOf<OwnWork>({
  backend: z.string().optional(),
  located: yes,
  locked: yes,
  task: word<Task | StepKind>().optional(),
  taskSure: yes,
  taskEndsAtNextLine: yes,
  request: z
    .strictObject({
      sure: yes,
      announced: yes,
      endsAtNextLine: yes,
      call: z
        .strictObject({ pair: z.string(), operation: z.string().optional(), invocation: z.string().optional() })
        .optional(),
    })
    .optional(),
  purpose: word<Task | "upload">().optional(),
  refused: word<Task>().optional(),
  lastCall: z.strictObject({ operation: z.string().optional(), status: z.number().optional() }).optional(),
  save: z.strictObject({ sure: yes, uploading: yes, answered: yes, uploaded: yes, givenUp: yes }).optional(),
  erroredFile: yes,
});

const clockShape = fieldsOf<ClockSteps>({
  shiftUs: z.number(),
  jumpedFromUs: z.number().optional(),
  undo: z.strictObject({ shiftUs: z.number(), atUs: z.number() }).optional(),
});

const runLogShape = fieldsOf<RunLog>({
  id: z.string(),
  fineStamps: z.array(z.number()).optional(),
  sent: z.number(),
  unsent: z.array(z.custom<LogEvent>(isLogEvent)),
  latestUs: z.number(),
  latestEventUs: z.number(),
  offsetMinutes: z.number().optional(),
  zoneAssumed: yes,
  level: word(),
  caveats: z.array(word<Caveat>()),
  awaitsArguments: yes,
  command: z.string().optional(),
  lastWalk: z.string().optional(),
  operations: z.number(),
  openVertices: z.number(),
  liveProcesses: z.number(),
  waitingFor: z.enum(["state_lock", "approval"]).optional(),
  provisioning: z.array(z.string()),
  working: z.array(z.string()).optional(),
  namesakes: z.array(z.string()).optional(),
  unlocked: yes,
  lockOnce: yes,
  plainErrors: yes,
  lacksCause: z.strictObject({ bar: z.string(), summary: z.string() }).optional(),
  warning: z.strictObject({ bar: z.string(), line: z.number() }).optional(),
  printed: z.enum(["error", "success"]).optional(),
  failed: yes,
  unended: z.number().optional(),
  remote: yes,
  own: ownWorkShape.optional(),
  quotes: quotesShape.optional(),
  clock: clockShape.optional(),
  placed: yes,
  testRun: z.string().optional(),
});

const unitShape = fieldsOf<Unit>({ name: z.string(), after: z.array(z.string()).optional() });

const bannerShape = fieldsOf<Banner>({
  ...originFields,
  runId: z.string(),
  tool: word(),
  version: z.string(),
  unit: unitShape.optional(),
});

const streamShape = fieldsOf<LogStream>({
  key: z.string(),
  shape: z.string(),
  prefixHasHead: z.boolean().optional(),
  run: runLogShape.optional(),
  reading: readingShape,
  outer: z.strictObject({ run: runLogShape, reading: readingShape }).optional(),
  displaced: z.array(runLogShape).optional(),
  shared: yes,
  doubtfulBanner: bannerShape.optional(),
});

const zonesShape = fieldsOf<Zones>({
  lastMinutes: z.number().optional(),
  waiting: z.array(runLogShape),
  eventsHeld: z.number(),
});

const envelopesShape = fieldsOf<Envelopes>({
  inUse: yes,
  quoting: yes,
  hooks: z.array(z.strictObject({ key: z.string(), name: z.string() })).optional(),
  lastMs: z.number().optional(),
  stack: fieldsOf<Stack>({
    root: z.strictObject({ length: z.number(), digest: z.string() }).optional(),
    units: z.array(unitShape),
  }).optional(),
});

const DROPPED_IN_3 = new Set(["edition", "firstEdition", "allKeyed"]);

const SNAPSHOT: Format<ReaderSnapshot> = {
  name: "reading position",
  version: SNAPSHOT_VERSION,
  shape: fieldsOf<ReaderSnapshot>({
    version: z.literal(SNAPSHOT_VERSION),
    offset: z.number(),
    lines: z.number(),
    cutLines: z.number(),
    sinceRecord: z.number(),
    zeroBytes: z.number().optional(),
    encoding: z.enum(["utf-8", "utf-16le", "utf-16be"]).optional(),
    lanes: z.array(streamShape),
    runs: z.number(),
    lastStamp: stampShape,
    zones: zonesShape,
    envelopes: envelopesShape,
    keyRules: keyRulesShape.optional(),
    known: knownShape.optional(),
  }),
  migrations: {
    1: (snapshot: object) => snapshot,
    2: (snapshot: object) => ({
      ...JSON.parse(JSON.stringify(snapshot, (field, value) => (DROPPED_IN_3.has(field) ? undefined : value))),
      version: 3,
    }),
  },
};

export const restoreSnapshot = (stored: unknown): ReaderSnapshot =>
  openStored(SNAPSHOT, (stored as { version?: unknown } | undefined)?.version, stored);
