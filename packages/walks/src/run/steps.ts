// Work outside any walk: the lock, the state, installs, graphs and questions.

import type { StepKind } from "@tfwalk/tflog";
import { endWalk } from "../graph/walk.ts";
import type { Assembly } from "../state.ts";
import { noteProgress } from "./clock.ts";
import { extendTo, markUnfinished, openSpan, send } from "./open-span.ts";

const STEP_NAMES = new Map<string, string>([
  ["graph_build", "build graph"],
  ["state_lock", "state lock"],
  ["state_read", "read state"],
  ["approval", "wait for approval"],
  ["module_install", "install module"],
  ["provider_install", "install provider"],
]);

export function endStep(assembly: Assembly, timeUs: number, unfinished = false): void {
  if (!assembly.step) return;
  const { span } = assembly.step;
  assembly.step = undefined;
  if (unfinished) markUnfinished(span);
  extendTo(span, timeUs);
  noteProgress(assembly.clock, timeUs);
  send(assembly, span);
}

export function beginStep(
  assembly: Assembly,
  kind: StepKind | undefined,
  subject: string | undefined,
  timeUs: number,
): void {
  if (kind === "graph_build" && assembly.step?.kind === kind) return;
  endStep(assembly, timeUs);
  // Up to 0.11 a provider can ask its questions in the middle of a walk.
  if (
    assembly.walk &&
    kind !== undefined &&
    (assembly.walk.vertices.open.size === 0 || !assembly.walk.vertices.hasEndLines)
  )
    endWalk(assembly, false);
  const name = STEP_NAMES.get(kind ?? "");
  if (!kind || !name) return;
  if (kind === "approval" && assembly.run.walkNames.some((walk) => walk.startsWith("plan")))
    assembly.run.askedApproval = true;
  noteProgress(assembly.clock, timeUs);
  assembly.step = {
    kind,
    span: openSpan(assembly, "step", subject ? `${name} ${subject}` : name, assembly.spans.root, timeUs, {
      "terraform.step": kind,
    }),
  };
}
