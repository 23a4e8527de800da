import { samplesOf, type UsageSample } from "@tfwalk/analysis/measure";
import type { Usage } from "@tfwalk/analysis/report-types";
import { lengthOf, type RunTree } from "@tfwalk/analysis/run";
import { phrase } from "@tfwalk/model/phrase";
import { bytes } from "../bytes.ts";
import { coresOf } from "../findings/processes.ts";
import { usagePhrase } from "../report/usage.ts";
import type { CountsOverTime, PageUsage } from "./page-types.ts";

/** A limit that is more times the peak than this would flatten the chart. */
const NEAR_LIMIT = 2;

export function pageUsage(run: RunTree, usage: Usage): PageUsage {
  const { cores, quota, peakMemoryBytes: peak, peakPrivateBytes: needed = 0, memoryLimitBytes: limit } = usage;
  const text = phrase`It used ${usagePhrase(usage)}.`.parts;
  const samples = samplesOf(run).filter((sample) => lengthOf(sample) > 0);
  const last = samples.at(-1);
  if (!peak || !last) return { text };
  const since = (us: number) => Math.max(0, us - run.span.startUs) / 1000;
  const series = (read: (sample: UsageSample) => number | undefined): CountsOverTime => [
    ...samples.flatMap((sample): CountsOverTime => {
      const value = read(sample);
      return value === undefined ? [] : [[since(sample.startUs), value]];
    }),
    [since(last.endUs), 0],
  ];
  const coresUsed = (sample: UsageSample) => sample.cpuUs / lengthOf(sample);
  const processor = {
    label: `Processor, of ${quota ? "a quota of " : ""}${coresOf(cores)}`,
    series: series(coresUsed),
    marked: series((sample) => (sample.boundUs * 2 > lengthOf(sample) ? coresUsed(sample) : 0)),
    most: cores,
    limit: cores,
  };
  // The pages of files need not fit a limit, so they are not drawn against one.
  const memory =
    limit && needed * NEAR_LIMIT >= limit
      ? {
          label: `Memory needed, of ${bytes(limit)}`,
          series: series((sample) => sample.privateBytes),
          most: Math.max(needed, limit),
          limit,
        }
      : { label: `Memory, up to ${bytes(peak)}`, series: series((sample) => sample.memoryBytes), most: peak };
  return { text, charts: { processor, memory } };
}
