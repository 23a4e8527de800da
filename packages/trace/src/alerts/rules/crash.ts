import { wasKilled } from "@tfwalk/log/vocabulary";
import { isAtMemoryKill, type Span, type SpanEvent } from "@tfwalk/model";
import type { OpenWork } from "../../walks/index.ts";
import { fire, type Ledger, mark, textOf } from "../ledger.ts";
import type { AlertFinding } from "../notice.ts";

const PROVIDER_EXCEPTIONS = new Set<unknown>(["provider panic", "provider exit"]);

function wasForMemory({ timesUs, countedUs }: OpenWork["memoryKills"], diedUs: number): boolean | undefined {
  if (isAtMemoryKill(timesUs, diedUs)) return true;
  return timesUs.length === 0 && countedUs >= diedUs ? false : undefined;
}

/** The first crash of each provider, by its alert's key: a panic is followed by the exit of the same process. */
function crashesIn(
  ledger: Ledger,
  events: readonly SpanEvent[],
  kills: OpenWork["memoryKills"],
): Map<string, AlertFinding> {
  const crashes = new Map<string, AlertFinding>();
  for (const { timeUs, attributes } of events) {
    if (!PROVIDER_EXCEPTIONS.has(attributes["exception.type"])) continue;
    const provider = textOf(attributes["terraform.provider"]);
    const key = `provider_crash:${provider ?? ""}`;
    if (crashes.has(key)) continue;
    const message = textOf(attributes["exception.message"])?.split("\n", 1)[0];
    const outOfMemory = wasKilled(message) ? wasForMemory(kills, timeUs) : undefined;
    const why = outOfMemory === undefined ? "" : outOfMemory ? ", because memory ran out" : ", and not for memory";
    const summary = `${provider ? `Provider ${provider}` : "A provider"} crashed${message ? `: ${message}` : ""}${why}`;
    crashes.set(key, {
      kind: "provider_crash",
      spanId: ledger.runSpanId,
      firedUs: timeUs,
      summary,
      details: { provider, ...(why && { outOfMemory }) },
    });
  }
  return crashes;
}

export function inspectCrashes(ledger: Ledger, { exceptions, memoryKills }: OpenWork): void {
  if (exceptions.length === 0) return;
  for (const [key, finding] of crashesIn(ledger, exceptions, memoryKills)) fire(ledger, key, finding);
}

export function finishCrashes(ledger: Ledger, span: Span): void {
  if (span.type !== "run") return;
  const timesUs = span.events.flatMap(({ name, timeUs }) => (name === "memory_kill" ? timeUs : []));
  const countedUs = span.attributes["terraform.usage.memory_kills"] === undefined ? 0 : span.endUs;
  for (const [key, finding] of crashesIn(ledger, span.events, { timesUs, countedUs })) {
    mark(span, finding);
    fire(ledger, key, finding);
  }
}
