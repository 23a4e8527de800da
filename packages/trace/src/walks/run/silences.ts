// The longest gaps between lines in which nothing is known to be at work, so that a report can point at them.

import type { EventOf } from "@tfwalk/log";
import { changesResources, type SpanEvent } from "@tfwalk/model";
import type { Assembly } from "../state.ts";
import { extendTo } from "./open-span.ts";
import type { RunFacts } from "./state.ts";

const MAX_SILENCES = 5;

export function noteSilence(assembly: Assembly, { quietMs, t, line }: EventOf<"tick">): void {
  const { run, walk, step, backend } = assembly;
  // At info level an apply has few lines of its own, and goes on while a provider has yet to exit.
  if (run.level === "info" && walk && changesResources(walk.name) && walk.unnamedLaunches > 0) extendTo(walk.span, t);
  const explained = walk?.vertices.open.size || step || backend.save || backend.request;
  if (!quietMs || explained) return;
  run.silences.push({ startUs: t - quietMs * 1000, ms: quietMs, line });
  run.silences.sort((a, b) => b.ms - a.ms).splice(MAX_SILENCES);
}

export const silenceEvents = ({ silences }: RunFacts): SpanEvent[] =>
  silences.map(({ startUs, ms, line }) => ({
    name: "silence",
    timeUs: startUs,
    attributes: { "terraform.silence_ms": ms, "terraform.log.line": line },
  }));
