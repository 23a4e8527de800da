import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { internalArguments } from "@tfwalk/host/self";
import { stateDirectory } from "@tfwalk/host/state-directory";
import type { RunEvents } from "@tfwalk/log";
import type { Expected, Whose } from "@tfwalk/model/expected";
import { STATE_COMMANDS } from "@tfwalk/model/stored-run";
import { historyFile } from "@tfwalk/store/history/record";
import { addExpectations } from "@tfwalk/store/query/expectations";
import { noteExpected, stateUsedBy, type TracedRun } from "@tfwalk/trace";
import { soonestStallMs } from "@tfwalk/trace/alerts/thresholds";
import { isFresh } from "@tfwalk/trace/alerts/watch";

/** History is read this long before any work could be late. Most runs are over by then, and pay nothing. */
const LEAD_MS = 60_000;
/** A log that is already under way, or a short limit, leaves no such lead. Better a late alert than a false one. */
const AWAITED_MS = 10_000;
const POLL_MS = 20;

/** It may have to make the profiles of many runs, so it has a process of its own, which the exit does not wait for. */
async function lookUp(state: string | undefined, whose: Whose): Promise<Expected> {
  if (!existsSync(historyFile(state))) return { usualMs: {} };
  const given = internalArguments("history-expected", stateDirectory(state), JSON.stringify(whose));
  const child = spawn(process.execPath, given, { cwd: "/", detached: true, stdio: ["ignore", "pipe", "ignore"] });
  await once(child, "spawn");
  child.unref();
  (child.stdout as Socket).unref();
  return JSON.parse(await text(child.stdout));
}

/** How old the run is once it has had these events. */
function ageMsAfter(run: TracedRun, { events, silentMs = 0 }: RunEvents): number {
  const { clock, spans } = run.assembly;
  const startUs = clock.nowUs > 0 ? spans.root.startUs : events[0]?.t;
  return startUs === undefined ? 0 : (Math.max(clock.nowUs, events.at(-1)?.t ?? 0) - startUs) / 1000 + silentMs;
}

/** A history that cannot be read leaves the rules for none. */
export function expectLocally(state: string | undefined, runOf: (runId: string) => TracedRun | undefined) {
  const expectations = addExpectations({
    lookUp: (whose) => lookUp(state, whose),
    add(runIds, expected) {
      for (const run of runIds.flatMap((runId) => runOf(runId) ?? [])) noteExpected(run, expected);
    },
  });
  const awaitedUntilMs = new WeakMap<TracedRun, number>();
  return {
    ended: expectations.ended,

    /** Await it before each advance. It takes time only if these events could make work late, and history is on its way. */
    async before(run: TracedRun, events: RunEvents, writtenAtMs: number): Promise<void> {
      const { command } = run.assembly.run;
      const spareMs = soonestStallMs(run.watch.ledger.thresholds) - ageMsAfter(run, events);
      const needsTimes = command ? STATE_COMMANDS.includes(command) : run.assembly.walk || spareMs <= 0;
      if (spareMs > LEAD_MS || !needsTimes) return;
      const isNews = isFresh({ silentMs: events.silentMs ?? 0 }, writtenAtMs, Date.now());
      if (!isNews && events.events.at(-1)?.kind === "end") return;
      expectations.open(run.id, run.context.resource, stateUsedBy(run));
      const untilMs = awaitedUntilMs.get(run) ?? Date.now() + AWAITED_MS;
      awaitedUntilMs.set(run, untilMs);
      if (spareMs > 0 || !isNews) return;
      while (expectations.isComing(run.id) && Date.now() < untilMs) await sleep(POLL_MS);
    },
  };
}
