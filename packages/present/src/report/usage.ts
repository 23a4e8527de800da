import type { RunReport, Usage } from "@tfwalk/analysis/report-types";
import { code, duration, joined, type Phrase, percent, phrase } from "@tfwalk/model/phrase";
import { sort } from "d3-array";
import { bytes } from "../bytes.ts";
import { coresOf } from "../findings/processes.ts";
import type { Table } from "./tables.ts";

const PROVIDERS_SHOWN = 3;

export function usagePhrase({
  cpuMs,
  cores,
  quota,
  peakMemoryBytes,
  peakPrivateBytes = 0,
  memoryLimitBytes,
  memoryKills,
  processes,
}: Usage): Phrase {
  const processor = phrase`${duration(cpuMs)} of processor time on ${quota ? "a quota of " : ""}${coresOf(cores)}`;
  if (peakMemoryBytes === undefined) return processor;
  const providers = sort(processes, (each) => -each.peakMemoryBytes)
    .flatMap(({ provider, peakMemoryBytes: peak }) => (provider ? phrase`${code(provider)} ${bytes(peak)}` : []))
    .slice(0, PROVIDERS_SHOWN);
  // What was killed needed more than any sample saw.
  const limit =
    memoryLimitBytes && !memoryKills
      ? `; it needed ${peakPrivateBytes < memoryLimitBytes / 100 ? "under 1%" : percent(Math.min(peakPrivateBytes, memoryLimitBytes), memoryLimitBytes)} of its limit of ${bytes(memoryLimitBytes)}`
      : "";
  return phrase`${processor}; peak memory ${bytes(peakMemoryBytes)}${providers.length > 0 ? phrase` (${joined(providers)})` : ""}${limit}`;
}

export const processesTable = ({ usage }: RunReport): Table => ({
  title: "Processes",
  columns: ["processor", "peak memory"],
  rows: (usage?.processes ?? []).map(({ name, cpuMs, peakMemoryBytes }) => ({
    cells: [code(name), duration(cpuMs), bytes(peakMemoryBytes)],
  })),
});
