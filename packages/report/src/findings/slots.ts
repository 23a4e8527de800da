// Walks that were held up by how much there was to do, rather than by any one resource.
import { greatest, sum } from "d3-array";
import { code, counted, duration, type Phrase, percent, phrase, roughly } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import {
  floorOf,
  lacksEdges,
  predict,
  stoppedEarly,
  THROTTLING_NOTE,
  withWalkLengths,
} from "../measure/predictions.ts";
import { totalBy, typeOf } from "../measure/totals.ts";
import { lengthOf } from "../run/intervals.ts";
import { DEFAULT_PARALLELISM, type RunTree, type Walk } from "../run/run-tree.ts";
import { kindOf } from "../run/span-tree.ts";
import { floorUs, meanReplayUs } from "../schedule/what-if.ts";
import type { Candidate } from "./candidate.ts";

const SETTINGS = [2, 4, 6, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200];
/** A replay knows nothing of an API's limits, so advice stays within this multiple of the measured setting. */
const MAX_FACTOR = 5;
/** A saving smaller than the error of the replay is not worth acting on. */
const MIN_SAVING_SHARE = 0.1;

const mostQueued = (run: RunTree) => greatest(run.walks, ({ schedule }) => schedule.measuredUs - floorUs(schedule));

/** Expressions take cores and not slots, and a log does not say how many cores were free. */
function isEvaluating({ schedule: { tasks } }: Walk): boolean {
  const evaluations = tasks.filter(({ span }) => kindOf(span) === "other");
  return sum(evaluations, (task) => task.parallelUs) > sum(tasks, (task) => task.parallelUs) / 2;
}

/** The smallest setting that gives nearly all that can be gained. */
export function adviseParallelism({ run, durationMs, busyMs }: Measures) {
  const walk = mostQueued(run);
  if (!walk || !run.traced || lacksEdges(run) || stoppedEarly(run) || isEvaluating(walk)) return undefined;
  const enoughMs = Math.max(busyMs * MIN_SAVING_SHARE, run.coarse ? 3000 : 1000);
  if (durationMs - floorOf(run).runMs < enoughMs) return undefined;
  // The measured run may just have had an unlucky order.
  const usualMs = withWalkLengths(run, (schedule) => meanReplayUs(schedule, run.parallelism)).runMs;
  const options = SETTINGS.filter(
    (each) => each > run.parallelism && each <= Math.max(10, run.parallelism * MAX_FACTOR),
  ).map((parallelism) => ({ parallelism, savingMs: Math.min(durationMs, usualMs) - predict(run, parallelism).runMs }));
  const bestMs = greatest(options, (option) => option.savingMs)?.savingMs ?? 0;
  return options.find(({ savingMs }) => savingMs >= enoughMs && savingMs >= bestMs * 0.9);
}

export type SlotAdvice = ReturnType<typeof adviseParallelism>;

export function describeLoad({ name, resources, spans }: Walk): Phrase {
  const providers = spans.filter((span) => kindOf(span) === "provider");
  const [inProvidersUs, inResourcesUs] = [sum(providers, lengthOf), sum(resources, lengthOf)];
  const share = (us: number) => percent(us, inProvidersUs + inResourcesUs);
  if (inProvidersUs > inResourcesUs) {
    return phrase`In the ${code(name)} walk, starting ${counted(providers.length, "provider")} used ${share(inProvidersUs)} of the slot time.`;
  }
  const [type] = totalBy(resources, typeOf);
  const load = phrase`The ${code(name)} walk had ${counted(resources.length, "resource")}`;
  if (!type) return phrase`${load}.`;
  const each = duration(type.totalMs / type.count);
  return phrase`${load}; ${type.count} of type ${code(type.name)}, at ${each} each, used ${share(type.totalMs * 1000)} of the slot time.`;
}

export function wordSlotAdvice({ losses }: Measures, { parallelism, savingMs }: NonNullable<SlotAdvice>): Phrase {
  const saving = phrase`${code(`-parallelism=${parallelism}`)} would save ${roughly(savingMs)}.`;
  return losses.some((loss) => loss.throttled) ? phrase`${saving} ${THROTTLING_NOTE}` : saving;
}

export function findQueueing(measures: Measures, advice: SlotAdvice): Candidate[] {
  const { run, durationMs, estimated } = measures;
  const walk = mostQueued(run);
  const stakeMs = durationMs - floorOf(run).runMs;
  if (!walk || stakeMs <= 0 || lacksEdges(run) || walk.resources.length <= run.parallelism) return [];
  const isOwnWork = sum(walk.schedule.tasks, (task) => task.serialUs + task.savingUs) >= walk.schedule.measuredUs / 2;
  if (!advice && (isOwnWork || isEvaluating(walk))) return [];
  return [
    {
      kind: advice ? "parallelism" : "queueing",
      stakeMs,
      title: phrase`Queueing for ${counted(run.parallelism, "slot")} cost ${roughly(stakeMs)}`,
      details: [describeLoad(walk)],
      advice: advice && { text: wordSlotAdvice(measures, advice), savingMs: advice.savingMs },
      estimated,
      span: walk.span,
      causes: ({ kind }) => kind === "refresh" && run.parallelism < DEFAULT_PARALLELISM,
    },
  ];
}
