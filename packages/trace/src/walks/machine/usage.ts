// What the run's own span says of its processes.
import type { Attributes, SpanEvent } from "@tfwalk/model";
import { max, sum } from "d3-array";
import type { Sampled } from "./state.ts";

const defined = (attributes: Attributes): Attributes =>
  Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));

export function usageAttributes(sampled: Sampled | undefined): Attributes {
  if (!sampled?.machine) return {};
  const { machine, points, totals, memoryKillsUs } = sampled;
  return {
    "terraform.usage.cpu_ms": Math.round(sum(points, (point) => point.cpuMs)),
    "terraform.usage.bound_ms": Math.round(sum(points, (point) => point.boundMs)),
    "terraform.usage.memory_bytes": max(
      [...points.map((point) => point.memoryBytes), ...totals.map((total) => total.peakMemoryBytes)],
      (bytes) => bytes,
    ),
    "terraform.usage.private_bytes": sampled.peakPrivateBytes || undefined,
    "terraform.usage.cores": machine.cores,
    "terraform.usage.quota": machine.quota,
    "terraform.usage.memory_limit_bytes": machine.memoryLimitBytes,
    "terraform.usage.memory_kills": machine.countsKills && memoryKillsUs.length,
    "terraform.usage.tunes_gc": machine.tunesGc,
  };
}

export function usageEvents(sampled: Sampled | undefined, endUs: number): SpanEvent[] {
  if (!sampled) return [];
  const event = (name: string, timeUs: number, attributes: Attributes): SpanEvent => ({
    name,
    timeUs: Math.min(timeUs, endUs),
    attributes: defined(attributes),
  });
  return [
    ...sampled.memoryKillsUs.map((atUs) => event("memory_kill", atUs, {})),
    ...sampled.connections.map(({ state, address, port, name, provider, sinceUs, atUs = endUs }) =>
      event("connection", sinceUs, {
        "terraform.connection.state": state,
        "network.peer.address": address,
        "network.peer.port": port,
        "process.executable.name": name,
        "terraform.provider": provider,
        "terraform.usage.duration_ms": Math.max(0, Math.round((Math.min(atUs, endUs) - sinceUs) / 1000)),
      }),
    ),
    ...sampled.totals.map(({ name, provider, cpuMs, peakMemoryBytes }) =>
      event("process_usage", endUs, {
        "process.executable.name": name,
        "terraform.provider": provider,
        "terraform.usage.cpu_ms": cpuMs,
        "terraform.usage.memory_bytes": peakMemoryBytes,
      }),
    ),
    ...sampled.points.map(({ atUs, durationMs, cpuMs, waitedMs, boundMs, memoryBytes, privateBytes }) =>
      event("usage", atUs, {
        "terraform.usage.duration_ms": Math.round(durationMs),
        "terraform.usage.cpu_ms": cpuMs,
        "terraform.usage.waited_ms": waitedMs,
        "terraform.usage.bound_ms": Math.round(boundMs),
        "terraform.usage.memory_bytes": memoryBytes,
        "terraform.usage.private_bytes": privateBytes,
      }),
    ),
  ];
}
