// Walks that were held up by how much there was to do, rather than by any one resource.
import { changesResources } from "@tfwalk/model";
import { greatest, mean, sort, sum } from "d3-array";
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
import type { Finding } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { placeOf, type RunTree, type Walk } from "../run/run-tree.ts";
import { floorUs, meanReplayUs } from "../schedule/what-if.ts";

const SETTINGS = [2, 4, 6, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200];
/** A replay knows nothing of an API's limits, so advice stays within this multiple of the measured setting. */
const MAX_FACTOR = 5;
/** A saving smaller than the error of the replay is not worth acting on. */
const MIN_SAVING_SHARE = 0.1;

/** The smallest setting that gives nearly all that can be gained. */
export function adviseParallelism({ run, durationMs, wallTimeMs }: Measures) {
  if (!run.traced || lacksEdges(run) || stoppedEarly(run)) return undefined;
  const enoughMs = Math.max((durationMs - wallTimeMs.approval) * MIN_SAVING_SHARE, run.coarse ? 3000 : 1000);
  if (durationMs - floorOf(run).runMs < enoughMs) return undefined;
  // The measured run may just have had an unlucky order.
  const usualMs = withWalkLengths(run, (schedule) => meanReplayUs(schedule, run.parallelism)).runMs;
  const options = SETTINGS.filter(
    (each) => each > run.parallelism && each <= Math.max(10, run.parallelism * MAX_FACTOR),
  ).map((parallelism) => ({ parallelism, savingMs: Math.min(durationMs, usualMs) - predict(run, parallelism).runMs }));
  const bestMs = greatest(options, (option) => option.savingMs)?.savingMs ?? 0;
  return options.find(({ savingMs }) => savingMs >= enoughMs && savingMs >= bestMs * 0.9);
}

function describeLoad({ name, resources }: Walk): Phrase {
  const [type] = totalBy(resources, typeOf);
  const load = phrase`The ${code(name)} walk had ${counted(resources.length, "resource")}`;
  if (!type) return phrase`${load}.`;
  const share = percent(type.totalMs, toMs(sum(resources, lengthOf)));
  const each = duration(type.totalMs / type.count);
  return phrase`${load}; ${type.count} of type ${code(type.name)}, at ${each} each, used ${share} of the slot time.`;
}

export function findQueueing(measures: Measures, advice: ReturnType<typeof adviseParallelism>): Finding[] {
  const { run, durationMs, losses, estimated } = measures;
  const walk = greatest(run.walks, ({ schedule }) => schedule.measuredUs - floorUs(schedule));
  const stakeMs = durationMs - floorOf(run).runMs;
  if (!walk || stakeMs <= 0 || lacksEdges(run) || walk.resources.length <= run.parallelism) return [];
  const queueing = phrase`Queueing for ${counted(run.parallelism, "slot")} cost ${roughly(stakeMs)}`;
  const common = { stakeMs, details: [describeLoad(walk)], estimated, span: placeOf(run, walk.span) };
  if (!advice) return [{ kind: "queueing", title: queueing, ...common }];
  const saving = phrase`${code(`-parallelism=${advice.parallelism}`)} would save ${roughly(advice.savingMs)}.`;
  const text = losses.some((loss) => loss.throttled) ? phrase`${saving} ${THROTTLING_NOTE}` : saving;
  return [{ kind: "parallelism", title: queueing, ...common, advice: { text, savingMs: advice.savingMs } }];
}

const ownWorkUs = (walk: Walk): number => sum(walk.schedule.tasks, (task) => task.serialUs);

const MIN_TENTH = 10;

function describeGrowth(walk: Walk): Phrase[] {
  const costs = sort(
    walk.schedule.tasks.filter((task) => task.serialUs > 0),
    (task) => task.endUs,
  ).map((task) => task.serialUs / 1000);
  const tenth = Math.floor(costs.length / 10);
  const [earlyMs = 0, lateMs = 0] = [mean(costs.slice(0, tenth)), mean(costs.slice(-tenth))];
  if (tenth < MIN_TENTH || lateMs < earlyMs * 3 || !changesResources(walk.name)) return [];
  return [phrase`Its cost for each resource rose from ${duration(earlyMs)} to ${duration(lateMs)} as the state grew.`];
}

export function findOwnWork(run: RunTree): Finding[] {
  const bound = run.walks.filter((walk) => ownWorkUs(walk) >= walk.schedule.measuredUs / 2);
  const walk = greatest(bound, ownWorkUs);
  if (!walk) return [];
  const stakeMs = toMs(sum(bound, ownWorkUs));
  const count = counted(walk.resources.length, "resource");
  return [
    {
      kind: "own_work",
      stakeMs,
      title: phrase`Terraform's own work on ${count}, outside any provider call, took ${duration(stakeMs)}`,
      details: [
        phrase`It filled ${percent(ownWorkUs(walk), walk.schedule.measuredUs)} of the ${code(walk.name)} walk. This is evaluating configuration and saving state, which more slots do not speed up.`,
        ...describeGrowth(walk),
      ],
      estimated: true,
      span: placeOf(run, walk.span),
    },
  ];
}
