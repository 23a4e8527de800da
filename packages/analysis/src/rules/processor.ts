// A run that was bound by its cores, by its container's quota, or by other work on its machine.

import { sum } from "d3-array";
import { samplesOf, sumWithin, type UsageSample, usageOf } from "../measure/usage.ts";
import type { Usage } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { isWorker, type TreeSpan } from "../run/span-tree.ts";
import { advise, defineRule, type Evidence, onlyOne } from "./rule.ts";
import { percentOf } from "./shared/names.ts";

/** Every run fills its cores for a moment, as its providers start. */
const MIN_BOUND_MS = 2000;
const MIN_SHARE = 0.4;
/** With less than this share of its cores while it wanted more, something else had them. */
const OWN_SHARE = 0.6;
const STARVED_CORES = 0.7;
/** Go lets its heap grow to twice what is live, and with `GOGC=400` to five times. */
const GC_GROWTH = 2.5;
const MEMORY_TO_USE = 0.7;

/** Threads that queued show what more cores would give. Go starts no more than it has cores, so full ones may hide more. */
function savedUs({ cpuUs, waitedUs, boundUs, ...sample }: UsageSample, cores: number, mostShare: number): number {
  const fillsSeveral = cores >= 2 && cpuUs >= lengthOf(sample) * cores * 0.75;
  return boundUs * Math.min(mostShare, fillsSeveral ? 0.5 : waitedUs / (cpuUs + waitedUs || 1));
}

function hasRoomForGc({ peakPrivateBytes, memoryLimitBytes, processes, cpuMs }: Usage): boolean {
  const inGo = processes.filter(({ provider, name }) => provider !== undefined || /^(?:terraform|tofu)/.test(name));
  if (!peakPrivateBytes || !memoryLimitBytes || sum(inGo, (each) => each.cpuMs) < cpuMs / 2) return false;
  return peakPrivateBytes * GC_GROWTH <= memoryLimitBytes * MEMORY_TO_USE;
}

function find({ run, busyMs }: Evidence) {
  const usage = usageOf(run);
  if (!usage || usage.boundMs < Math.max(MIN_BOUND_MS, busyMs * MIN_SHARE)) return [];
  const { cores, quota, cpuMs, boundMs, processes } = usage;
  const samples = samplesOf(run);
  const gotUs = sum(samples, (sample) => (sample.cpuUs * sample.boundUs) / (lengthOf(sample) || 1));
  const got = Math.min(cores, gotUs / (boundMs * 1000));
  const wasBound = (span: TreeSpan) => sumWithin(samples, span, "boundUs") >= lengthOf(span) / 2;
  const isWork = (span: TreeSpan) => isWorker(span) || span.type === "provider_init" || span.type === "rpc";
  const by = got < cores * OWN_SHARE ? "others" : quota ? "quota" : "cores";
  // What all of its cores would save, or twice as many.
  const mostShare = by === "others" ? 1 - got / cores : 0.5;
  // With less than one core, even Terraform's own work is slow for the machine's sake.
  const isStarved = got < STARVED_CORES;
  return [
    {
      facts: {
        by,
        cores,
        gotCores: Math.round(got * 10) / 10,
        cpuMs,
        users: processes
          .slice(0, 2)
          .filter((each) => each.cpuMs >= cpuMs / 10)
          .map(({ name, cpuMs: ms }) => ({ name, percent: Math.min(100, percentOf(ms, cpuMs)) })),
        unsampledPercent: Math.max(
          0,
          100 -
            percentOf(
              sum(processes, (each) => each.cpuMs),
              cpuMs,
            ),
        ),
        roomForGc: by !== "others" && !run.span.attributes["terraform.usage.tunes_gc"] && hasRoomForGc(usage),
      } as const,
      stakeMs: Math.min(boundMs, busyMs),
      advice: advise("add_cores", toMs(sum(samples, (sample) => savedUs(sample, cores, mostShare)))),
      estimated: true,
      symptomOf: isStarved ? [] : undefined,
      affected: { has: (span: TreeSpan) => (isStarved || isWork(span)) && wasBound(span) },
    },
  ];
}

export const processor = defineRule({
  id: "processor",
  kind: "processor",
  symptomOf: ["evaluation", "own_work", "graph_build", "repeated_read"],
  find,
  identity: onlyOne,
});
