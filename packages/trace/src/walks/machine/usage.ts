// What the run's own span says of its processes.
import type { Attributes, SpanEvent } from "@tfwalk/model";
import { max, sum } from "d3-array";
import type { OpenSpan } from "../run/state.ts";
import type { Sampled, UsagePoint } from "./state.ts";

const defined = (attributes: Attributes): Attributes =>
  Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));

type Extent = Pick<OpenSpan, "startUs" | "endUs">;

/** A run lasts from its first line, and its process is sampled from a moment sooner. The kernel counts in ticks. */
function pointsWithin({ points, machine }: Sampled, { startUs, endUs }: Extent): UsagePoint[] {
  const within = (timeUs: number) => Math.min(endUs, Math.max(startUs, timeUs));
  let [fromUs, carriedMs] = [startUs, 0];
  return points.map((point) => {
    const atUs = Math.max(fromUs, within(point.atUs));
    const durationMs = Math.floor((atUs - Math.max(fromUs, within(point.atUs - point.durationMs * 1000))) / 1000);
    const cpuMs = Math.floor(Math.min(point.cpuMs + carriedMs, durationMs * (machine?.cores ?? Infinity)));
    [fromUs, carriedMs] = [atUs, carriedMs + point.cpuMs - cpuMs];
    const share = Math.min(1, durationMs / (point.durationMs || 1));
    const [boundMs, waitedMs] = [Math.floor(point.boundMs * share), Math.round(point.waitedMs * share)];
    return { ...point, atUs, durationMs, cpuMs, boundMs, waitedMs };
  });
}

export function usageAttributes(sampled: Sampled | undefined, run: Extent): Attributes {
  if (!sampled?.machine) return {};
  const { machine, totals, memoryKillsUs } = sampled;
  const points = pointsWithin(sampled, run);
  return {
    "terraform.usage.cpu_ms": sum(points, (point) => point.cpuMs),
    "terraform.usage.bound_ms": sum(points, (point) => point.boundMs),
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

export function usageEvents(sampled: Sampled | undefined, run: Extent): SpanEvent[] {
  if (!sampled) return [];
  const { endUs } = run;
  const points = pointsWithin(sampled, run);
  const share = Math.min(1, sum(points, (point) => point.cpuMs) / (sum(sampled.totals, (total) => total.cpuMs) || 1));
  const event = (name: string, timeUs: number, attributes: Attributes): SpanEvent => ({
    name,
    timeUs: Math.min(timeUs, endUs),
    attributes: defined(attributes),
  });
  return [
    ...sampled.memoryKillsUs.map((atUs) => event("memory_kill", atUs, {})),
    ...sampled.connections.map(({ state, address, port, name, provider, child, sinceUs, atUs = endUs }) =>
      event("connection", sinceUs, {
        "terraform.connection.state": state,
        "terraform.process.id": child,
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
        "terraform.usage.cpu_ms": Math.floor(cpuMs * share),
        "terraform.usage.memory_bytes": peakMemoryBytes,
      }),
    ),
    ...points.map(({ atUs, durationMs, cpuMs, waitedMs, boundMs, memoryBytes, privateBytes }) =>
      event("usage", atUs, {
        "terraform.usage.duration_ms": durationMs,
        "terraform.usage.cpu_ms": cpuMs,
        "terraform.usage.waited_ms": waitedMs,
        "terraform.usage.bound_ms": boundMs,
        "terraform.usage.memory_bytes": memoryBytes,
        "terraform.usage.private_bytes": privateBytes,
      }),
    ),
  ];
}
