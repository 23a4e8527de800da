import type { Step } from "@tfwalk/model";
import type { SpanPlace } from "../report-types.ts";
import { buildSchedule, type Schedule } from "../schedule/schedule.ts";
import { toMs } from "./intervals.ts";
import { addressOf, descendants, isResource, numberOf, ownerOf, stepOf, type TreeSpan, textOf } from "./span-tree.ts";

export const DEFAULT_PARALLELISM = 10;

export interface Walk {
  span: TreeSpan;
  /** `plan`, `apply` and so on. */
  name: string;
  spans: TreeSpan[];
  resources: TreeSpan[];
  schedule: Schedule;
}

/** One Terraform process, ready to be measured. */
export interface RunTree {
  span: TreeSpan;
  spans: TreeSpan[];
  walks: Walk[];
  /** By resource, its time without its waits for Terraform's work on others, which grow with the number of slots. */
  costsUs: Map<TreeSpan, number>;
  parallelism: number;
  /** The log's stamps have whole seconds only. */
  coarse: boolean;
  /** The log is at trace level, the only one that tells when each vertex began and ended. */
  traced: boolean;
}

export function treeOf(span: TreeSpan): RunTree {
  const parallelism = Math.max(1, Math.floor(numberOf(span, "terraform.parallelism") ?? DEFAULT_PARALLELISM));
  const coarse = span.attributes["terraform.log.coarse"] === true;
  const traced = (textOf(span, "terraform.log.level") ?? "trace") === "trace";
  const all = descendants(span);
  // The walks of `terraform test` are inside its `run` blocks.
  const walks = all
    .filter(({ type }) => type === "walk")
    .map((walk) => {
      const spans = descendants(walk);
      return {
        span: walk,
        name: textOf(walk, "terraform.walk") ?? walk.name,
        spans,
        resources: spans.filter(isResource),
        schedule: buildSchedule(walk, spans, { parallelism, coarse, traced }),
      };
    });

  const sharing = walks.flatMap((walk) => walk.schedule.tasks).filter((task) => task.serialUs > 0);
  const costsUs = new Map(sharing.map((task) => [task.span, task.parallelUs + task.serialUs]));
  return { span, spans: all, walks, costsUs, parallelism, coarse, traced };
}

export const isBadResult = (result?: string): boolean => /^(failure|cancellation|incomplete)$/.test(result ?? "");

/** The log has the run's first lines, and is no paste from its middle. */
export const isWhole = ({ span }: RunTree): boolean => textOf(span, "terraform.command") !== undefined;

export const stepsOf = (run: RunTree, ...kinds: Step[]): TreeSpan[] =>
  run.spans.filter((span) => span.type === "step" && kinds.some((kind) => stepOf(span) === kind));

export const placeOf = (run: RunTree, span: TreeSpan): SpanPlace => ({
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
