// Observations have times of their own. They are no sign of life, and never move the log's clock.
import type { LogEvent } from "@tfwalk/log";
import { type Observation, type ObservationOf, spanIdOf } from "@tfwalk/model";
import { leastIndex, pairs } from "d3-array";
import { LIMITS } from "../limits.ts";
import type { Assembly } from "../state.ts";
import { type Sampled, type Stretch, startSampled, type UsagePoint } from "./state.ts";

const MIN_STRETCH_US = 1e6;

function merged(a: UsagePoint, b: UsagePoint): UsagePoint {
  return {
    atUs: b.atUs,
    durationMs: a.durationMs + b.durationMs,
    cpuMs: a.cpuMs + b.cpuMs,
    waitedMs: a.waitedMs + b.waitedMs,
    boundMs: a.boundMs + b.boundMs,
    memoryBytes: Math.max(a.memoryBytes ?? 0, b.memoryBytes ?? 0) || undefined,
    privateBytes: Math.max(a.privateBytes ?? 0, b.privateBytes ?? 0) || undefined,
    name: (a.cpuMs > b.cpuMs ? a : b).name,
  };
}

/** Past the limit the two shortest neighbours become one, but never the latest, which says how things stand. */
function addPoint({ points }: Sampled, usage: ObservationOf<"usage">): void {
  const { atUs, durationMs, cpuMs, waitedMs, bound, memoryBytes, privateBytes, name } = usage;
  points.push({ atUs, durationMs, cpuMs, waitedMs, boundMs: bound ? durationMs : 0, memoryBytes, privateBytes, name });
  if (points.length <= LIMITS.usagePoints) return;
  const at = leastIndex(pairs(points.slice(0, -1), (a, b) => a.durationMs + b.durationMs)) ?? 0;
  points.splice(at, 2, merged(points[at] as UsagePoint, points[at + 1] as UsagePoint));
}

/** One that is open may be idle, so it says least. */
const worthOf = ({ state, sinceUs, atUs = Number.POSITIVE_INFINITY }: Stretch): number =>
  (atUs - sinceUs) * (state === "open" ? 0.1 : 1);

function noteConnection({ connections }: Sampled, event: ObservationOf<"connection">): void {
  const { state, address, port, name, provider, child, sinceUs, atUs } = event;
  const stretch = { state, address, port, name, provider, child, sinceUs, atUs };
  const began = connections.findIndex((each) =>
    (["state", "address", "port", "name", "provider", "child", "sinceUs"] as const).every(
      (field) => each[field] === stretch[field],
    ),
  );
  if (began >= 0) connections.splice(began, 1);
  if (atUs === undefined || atUs - sinceUs >= MIN_STRETCH_US) connections.push(stretch);
  const isFull = connections.filter((each) => each.atUs !== undefined).length > LIMITS.connections;
  if (isFull || connections.length > LIMITS.openConnections)
    connections.splice(leastIndex(connections.map(worthOf)) ?? 0, 1);
}

function noteChild({ spans, clock }: Assembly, sampled: Sampled, event: ObservationOf<"process">): void {
  const { id, parent, provider, sinceUs } = event;
  const names = { name: event.script ?? event.name, program: event.name };
  const known = sampled.children.find((child) => child.id === id);
  if (known) Object.assign(known, names);
  else if (sampled.childrenSeen < LIMITS.processes) {
    const spanId = spanIdOf(spans.runId, "process", event.sample, sampled.childrenSeen++);
    sampled.children.push({ id, spanId, ...names, parent, provider, startUs: sinceUs, line: clock.line });
  }
}

export function noteObservation(assembly: Assembly, event: LogEvent & Observation): void {
  assembly.sampled ??= startSampled();
  const { sampled } = assembly;
  switch (event.kind) {
    case "machine": {
      const { cores, quota, memoryLimitBytes, tunesGc, countsKills, partial } = event;
      sampled.machine = { cores, quota, memoryLimitBytes, tunesGc, countsKills, partial };
      break;
    }
    case "usage":
      addPoint(sampled, event);
      sampled.peakPrivateBytes = Math.max(sampled.peakPrivateBytes, event.privateBytes ?? 0);
      break;
    case "process_usage": {
      const { name, provider, cpuMs, peakMemoryBytes } = event;
      if (sampled.totals.length < LIMITS.processNames) sampled.totals.push({ name, provider, cpuMs, peakMemoryBytes });
      break;
    }
    case "process":
      noteChild(assembly, sampled, event);
      break;
    case "process_end": {
      const child = sampled.children.find(({ id }) => id === event.id);
      if (child) child.end = { seenUs: event.seenUs, goneUs: event.atUs, cpuMs: event.cpuMs };
      break;
    }
    case "connection":
      noteConnection(sampled, event);
      break;
    case "memory_kill":
      sampled.memoryKillsUs = [...sampled.memoryKillsUs, event.atUs].slice(-LIMITS.exceptions);
      break;
  }
}
