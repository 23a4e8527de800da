import { promptUs, type ResourceAttributes, type SpanType, type Step } from "@tfwalk/model";
import { sum } from "d3-array";
import type { SpanRef } from "../report-types.ts";
import { buildSchedule, type Schedule } from "../schedule/schedule.ts";
import { toMs } from "./intervals.ts";
import {
  addressOf,
  descendants,
  isResource,
  numberOf,
  ownerOf,
  printable,
  stepOf,
  type TreeSpan,
  textOf,
} from "./span-tree.ts";

export const DEFAULT_PARALLELISM = 10;

export interface WalkTree {
  span: TreeSpan;
  /** `plan`, `apply` and so on. */
  name: string;
  spans: TreeSpan[];
  vertices: TreeSpan[];
  resources: TreeSpan[];
  schedule: Schedule;
}

/** Whose run it is. */
export interface RunIdentity {
  id: string;
  traceId: string;
  resource: ResourceAttributes;
  /** The span of the wrapped command that started it. */
  job?: TreeSpan;
  jobProject?: string;
  /** Every `job` span that has its job's id, such as those of a CI job's other steps. */
  jobSpans?: TreeSpan[];
}

/** One Terraform process, ready to be measured. */
export interface RunTree extends RunIdentity {
  span: TreeSpan;
  spans: TreeSpan[];
  /** Those of one type, in the same order. Most rules look for a few among thousands. */
  ofType(type: SpanType): TreeSpan[];
  steps: TreeSpan[];
  walks: WalkTree[];
  /** By resource, its time without its waits for Terraform's work on others, which grow with the number of slots. */
  costsUs: Map<TreeSpan, number>;
  parallelism: number;
  /** The log's stamps have whole seconds only. */
  coarse: boolean;
  /** The log is at trace level, the only one that tells when each vertex began and ended. */
  traced: boolean;
  /** Another process wrote to its log at the same time. */
  overlaps: boolean;
}

export function treeOf(span: TreeSpan, identity: RunIdentity): RunTree {
  const parallelism = Math.max(1, Math.floor(numberOf(span, "terraform.parallelism") ?? DEFAULT_PARALLELISM));
  const coarse = span.attributes["terraform.log.coarse"] === true;
  const traced = (textOf(span, "terraform.log.level") ?? "trace") === "trace";
  const all = descendants(span);
  span.index = 0;
  const byType = new Map<SpanType, TreeSpan[]>();
  all.forEach((each, at) => {
    each.index = at + 1;
    (byType.get(each.type) ?? byType.set(each.type, []).get(each.type))?.push(each);
  });
  const ofType = (type: SpanType) => byType.get(type) ?? [];
  const lockWaits = span.events.filter((event) => textOf(event, "terraform.quote.place") === "lock_wait");
  // The walks of `terraform test` are inside its `run` blocks.
  const walks = ofType("walk").map((walk) => {
    const spans = descendants(walk);
    const vertices = spans.filter(({ type }) => type === "vertex");
    return {
      span: walk,
      name: textOf(walk, "terraform.walk") ?? walk.name,
      spans,
      vertices,
      resources: spans.filter(isResource),
      schedule: buildSchedule(walk, spans, vertices, { parallelism, coarse, traced, lockWaits }),
    };
  });

  const costsUs = new Map<TreeSpan, number>();
  for (const { schedule } of walks)
    schedule.tasks.forEach(({ span, parallelUs, serialUs, turn }) => {
      if (serialUs > 0 && !turn && span.kind === "resource") costsUs.set(span, parallelUs + serialUs);
    });
  const overlaps = span.attributes["terraform.log.overlap"] === true;
  const steps = ofType("step");
  return { ...identity, span, spans: all, ofType, steps, walks, costsUs, parallelism, coarse, traced, overlaps };
}

export function resourceText({ resource }: RunTree, name: keyof ResourceAttributes): string | undefined {
  return printable(String(resource[name] ?? "")) || undefined;
}

export const jobIdOf = (run: RunTree) => resourceText(run, "terraform.job.id");
export const unitOf = ({ span }: RunTree) => textOf(span, "terraform.unit");
export const commandOf = ({ span }: RunTree) => textOf(span, "terraform.command");

/** Its spans are those so far, from the live view. */
export const isRunning = ({ span }: RunTree): boolean => textOf(span, "terraform.result") === "running";

export const isBadResult = (result?: string): boolean => /^(failure|cancellation|incomplete)$/.test(result ?? "");

/** The log has the run's first lines, and is no paste from its middle. */
export const isWhole = ({ span }: RunTree): boolean => textOf(span, "terraform.command") !== undefined;

export const stepsOf = (run: RunTree, ...kinds: Step[]): TreeSpan[] =>
  run.steps.filter((span) => kinds.some((kind) => stepOf(span) === kind));

export const promptMs = (run: RunTree): number => toMs(sum(run.steps, promptUs));

export const spanRefOf = (run: RunTree, span: TreeSpan): SpanRef => ({
  name: addressOf(span),
  line: span.line,
  startMs: toMs(span.startUs - run.span.startUs),
});

/** The lines at which the provider and API calls of some vertices begin. */
export const callLinesOf = (run: RunTree, isWanted: (address: string) => boolean): number[] =>
  run.spans.flatMap((span) => {
    const owner = (span.type === "rpc" || span.type === "http") && ownerOf(span);
    return owner && isWanted(addressOf(owner)) ? span.line : [];
  });
