// What a wrapped run's processes used, and whom they were connected to.
import type { ConnectionState } from "@tfwalk/model";
import { sort, sum } from "d3-array";
import type { Usage } from "../report-types.ts";
import { type Interval, lengthOf, overlapUs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { numberOf, textOf } from "../run/span-tree.ts";

const eventsOf = ({ span }: RunTree, name: string) => span.events.filter((event) => event.name === name);

export function usageOf(run: RunTree): Usage | undefined {
  const { span } = run;
  const [cpuMs, cores] = [numberOf(span, "terraform.usage.cpu_ms"), numberOf(span, "terraform.usage.cores")];
  if (cpuMs === undefined || !cores) return undefined;
  const processes = eventsOf(run, "process_usage").map((event) => ({
    name: textOf(event, "process.executable.name") ?? "",
    provider: textOf(event, "terraform.provider"),
    cpuMs: numberOf(event, "terraform.usage.cpu_ms") ?? 0,
    peakMemoryBytes: numberOf(event, "terraform.usage.memory_bytes") ?? 0,
  }));
  return {
    cpuMs,
    peakMemoryBytes: numberOf(span, "terraform.usage.memory_bytes"),
    peakPrivateBytes: numberOf(span, "terraform.usage.private_bytes"),
    cores,
    quota: span.attributes["terraform.usage.quota"] === true,
    boundMs: numberOf(span, "terraform.usage.bound_ms") ?? 0,
    memoryLimitBytes: numberOf(span, "terraform.usage.memory_limit_bytes"),
    memoryKills: numberOf(span, "terraform.usage.memory_kills"),
    processes: sort(processes, (each) => -each.cpuMs),
  };
}

export interface UsageSample extends Interval {
  cpuUs: number;
  /** Its threads' time in the queue for a core. */
  waitedUs: number;
  /** How much of it the processes wanted more of the processor than they got. */
  boundUs: number;
  memoryBytes?: number;
  privateBytes?: number;
}

export const samplesOf = (run: RunTree): UsageSample[] =>
  eventsOf(run, "usage").map((event) => ({
    startUs: event.timeUs - (numberOf(event, "terraform.usage.duration_ms") ?? 0) * 1000,
    endUs: event.timeUs,
    cpuUs: (numberOf(event, "terraform.usage.cpu_ms") ?? 0) * 1000,
    waitedUs: (numberOf(event, "terraform.usage.waited_ms") ?? 0) * 1000,
    boundUs: (numberOf(event, "terraform.usage.bound_ms") ?? 0) * 1000,
    memoryBytes: numberOf(event, "terraform.usage.memory_bytes"),
    privateBytes: numberOf(event, "terraform.usage.private_bytes"),
  }));

/** A sample counts by how much of it lies within. */
export const sumWithin = (samples: UsageSample[], within: Interval, figure: "cpuUs" | "waitedUs" | "boundUs"): number =>
  sum(samples, (sample) => (sample[figure] * overlapUs(sample, within)) / (lengthOf(sample) || 1));

/** No number of slots makes a walk shorter than its processor time allows, or than it was short of a core. */
export function processorFloorUs(run: RunTree, walk: Interval): number {
  const [samples, cores] = [samplesOf(run), numberOf(run.span, "terraform.usage.cores") || 1];
  const floorUs = Math.max(sumWithin(samples, walk, "cpuUs") / cores, sumWithin(samples, walk, "boundUs"));
  return floorUs >= lengthOf(walk) * 0.7 ? lengthOf(walk) : floorUs;
}

/** A stretch for which a process had a connection to one place, in one state. */
export interface Stretch extends Interval {
  state: ConnectionState;
  address: string;
  port: number;
  process: string;
  /** The process is this provider, or its child. Without one, it is Terraform or Terraform's child. */
  provider?: string;
  /** The `terraform.process.id` of the outermost child that the process is, or is under. */
  child?: string;
}

export const connectionsOf = (run: RunTree): Stretch[] =>
  eventsOf(run, "connection").map((event) => ({
    startUs: event.timeUs,
    endUs: event.timeUs + (numberOf(event, "terraform.usage.duration_ms") ?? 0) * 1000,
    state: textOf(event, "terraform.connection.state") ?? "open",
    address: textOf(event, "network.peer.address") ?? "",
    port: numberOf(event, "network.peer.port") ?? 0,
    process: textOf(event, "process.executable.name") ?? "",
    provider: textOf(event, "terraform.provider"),
    child: textOf(event, "terraform.process.id"),
  }));

export const memoryKillsOf = (run: RunTree): number[] => eventsOf(run, "memory_kill").map(({ timeUs }) => timeUs);
