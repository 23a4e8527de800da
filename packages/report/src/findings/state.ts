// Reading and saving the state, all added up.
import { greatest, sum } from "d3-array";
import { code, counted, duration, type Phrase, phrase } from "../format/phrase.ts";
import { statusOf } from "../measure/retries.ts";
import { callsOf } from "../measure/totals.ts";
import { isCoreCall, isRegistryCall } from "../measure/wall-time.ts";
import type { Finding } from "../report-types.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { type RunTree, stepsOf } from "../run/run-tree.ts";
import { addressOf, numberOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedWithoutSavesUs } from "../schedule/changes.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing, sentences } from "./candidate.ts";
import { otherStateCalls } from "./other-states.ts";
import { asSource } from "./source.ts";
import { commandOf, tookOfRun } from "./wording.ts";

/** From this many saves, it is their number that makes them slow. */
const MANY_SAVES = 10;

function describe(steps: TreeSpan[], noun: string, preposition: string): Phrase {
  const backend = textOf(steps[0] as TreeSpan, "terraform.backend");
  const where = backend ? phrase` ${preposition} the ${code(backend)} backend` : "";
  const [totalMs, longestMs] = [toMs(sum(steps, lengthOf)), toMs(lengthOf(greatest(steps, lengthOf) as TreeSpan))];
  const meanMs = totalMs / steps.length;
  let time = `${duration(meanMs)}${steps.length > 1 ? " each" : ""}`;
  if (longestMs > meanMs * 1.5) time = `${duration(totalMs)}, the longest ${duration(longestMs)}`;
  return phrase`${counted(steps.length, noun)}${where} took ${time}.`;
}

function describeHoldUp({ critical, run }: Evidence, during: TreeSpan[]): Phrase | undefined {
  if (during.length >= MANY_SAVES) {
    return phrase`The whole state is written after each resource, one write at a time, so more slots would not help.`;
  }
  const savingMs = (span: TreeSpan) => numberOf(span, "terraform.saving_ms") ?? 0;
  const held = greatest(critical, savingMs);
  if (!held || savingMs(held) < toMs(lengthOf(run.span)) / 50) return undefined;
  const [own, saving] = [duration(toMs(lengthOf(held))), duration(savingMs(held))];
  return phrase`One came in mid-walk, and kept all that follows ${code(addressOf(held))} waiting for ${saving} after its own ${own}.`;
}

function advise(
  run: RunTree,
  steps: TreeSpan[],
  during: TreeSpan[],
  stakeMs: number,
  duringMs: number,
): Finding["advice"] {
  const isLocal = steps.every((step) => textOf(step, "terraform.backend") === "local");
  if (isLocal) {
    const remote = during.length >= MANY_SAVES && phrase`A remote backend is written only every 20s or so.`;
    return boundedAdvice(stakeMs, (saving) =>
      sentences(
        phrase`Make the state smaller, by splitting it or keeping large values out of it, to save ${saving}.`,
        remote,
      ),
    );
  }
  // The log gives no size, so a large state and a slow backend look alike.
  return boundedAdvice(stakeMs, (saving) =>
    sentences(
      phrase`If ${commandOf(run, "state pull")} shows a large state, split it; if a small one, look at the backend and the route to it. Either saves ${saving}.`,
      duringMs >= stakeMs / 5 &&
        phrase`A ${code("TF_STATE_PERSIST_INTERVAL")} above 20 makes fewer saves in mid-walk, but a killed run then loses more.`,
    ),
  );
}

export function findStateTraffic(evidence: Evidence): Candidate[] {
  const { run, partsMs, configuration, enoughMs } = evidence;
  const [reads, saves] = [stepsOf(run, "state_read"), stepsOf(run, "state_save")];
  const during = saves.filter((save) => save.parent?.type === "walk");
  if (toMs(coveredUs([...reads, ...saves])) < enoughMs) return [];
  const afterMs = toMs(coveredUs(subtract(saves, during)));
  const replayedMs = Math.min(toMs(savedWithoutSavesUs(run)), toMs(coveredUs(during)));
  const savesMs = Math.max(partsMs.stateSave, afterMs + replayedMs);
  const stakeMs = partsMs.stateRead + savesMs;
  const [reading, saving] = [partsMs.stateRead >= stakeMs / 10, savesMs >= stakeMs / 10];
  const steps = [...(reading ? reads : []), ...(saving ? saves : [])];
  if (stakeMs === 0) return [];
  const failed = callsOf(steps.flatMap((step) => step.children)).filter((call) => (statusOf(call) ?? 0) >= 500);
  const details = [
    reading && describe(reads, "read", "from"),
    saving && describe(saves, "save", "to"),
    saving && describeHoldUp(evidence, during),
    failed.length > 0 && phrase`The backend answered ${counted(failed.length, "request")} with a server error.`,
  ];
  const doing = reading && saving ? "Reading and saving" : reading ? "Reading" : "Saving";
  return [
    {
      kind: "phase",
      part: savesMs > partsMs.stateRead ? "stateSave" : "stateRead",
      stakeMs,
      title: phrase`${doing} the state ${tookOfRun(evidence, stakeMs, run.coarse)}`,
      details: details.flatMap((detail) => detail || []),
      advice: failed.length > 0 ? undefined : advise(run, steps, during, stakeMs, savesMs - afterMs),
      estimated: run.coarse,
      span: greatest(steps, lengthOf),
      source: configuration?.backend && asSource(configuration.backend),
      causes: (other) => saving && during.length > 0 && (isQueueing(other) || other.kind === "own_work"),
    },
  ];
}

/** Before it reads the state, a backend may check its credentials and list its workspaces. Below trace level, the read is among these. */
export function findBackendCalls(evidence: Evidence): Candidate[] {
  const { run, configuration } = evidence;
  const others = new Set(otherStateCalls(run));
  const calls = run.span.children.filter(
    (span) => isCoreCall(run, span) && !isRegistryCall(run, span) && !others.has(span),
  );
  const span = greatest(calls, lengthOf);
  if (!span) return [];
  const stakeMs = toMs(
    coveredUs(
      subtract(
        calls,
        run.spans.filter(({ type }) => type === "step"),
      ),
    ),
  );
  const time = duration(toMs(lengthOf(span)));
  const backend = calls.every((call) => textOf(call, "terraform.backend")) && textOf(span, "terraform.backend");
  const requests = counted(calls.length, "request");
  const subject = backend
    ? phrase`${requests} by the ${code(backend)} backend, which holds the state,`
    : phrase`${requests} by Terraform itself, outside any provider,`;
  return [
    {
      kind: "phase",
      stakeMs,
      title: phrase`${subject} ${tookOfRun(evidence, stakeMs, run.coarse)}`,
      details: [phrase`The slowest was ${code(span.name)} (line ${String(span.line)}), at ${time}.`],
      estimated: run.coarse,
      span,
      source: textOf(span, "terraform.backend") && configuration?.backend ? asSource(configuration.backend) : undefined,
    },
  ];
}
