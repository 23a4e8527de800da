import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { stateDirectory } from "@tfwalk/host/state-directory";
import type { Expected } from "@tfwalk/model/expected";
import { STATE_COMMANDS } from "@tfwalk/model/stored-run";
import { historyFile } from "@tfwalk/store/history/record";
import { addExpectations, type Whose } from "@tfwalk/store/query/expectations";
import { clockOf, noteExpected, type TracedRun } from "@tfwalk/trace";
import { soonestStallMs } from "@tfwalk/trace/alerts/thresholds";

/** History is read this long before any work could be late. Most runs are over by then, and pay nothing. */
const LEAD_MS = 60_000;

/** It may have to make the profiles of many runs, so it has a process that nothing waits for. */
async function lookUp(state: string | undefined, whose: Whose): Promise<Expected> {
  if (!existsSync(historyFile(state))) return { usualMs: {} };
  // The build puts this beside the bundle.
  const script = fileURLToPath(new URL("./history-expected.js", import.meta.url));
  const given = [script, stateDirectory(state), JSON.stringify(whose)];
  const child = spawn(process.execPath, given, { cwd: "/", detached: true, stdio: ["ignore", "pipe", "ignore"] });
  await once(child, "spawn");
  child.unref();
  (child.stdout as Socket).unref();
  return JSON.parse(await text(child.stdout));
}

/** Gives what to call after each advance of a run. A history that cannot be read leaves the rules for none. */
export function expectLocally(state: string | undefined, runOf: (runId: string) => TracedRun | undefined) {
  const expectations = addExpectations({
    lookUp: (whose) => lookUp(state, whose),
    add(runIds, expected) {
      for (const run of runIds.flatMap((runId) => runOf(runId) ?? [])) noteExpected(run, expected);
    },
  });
  return (run: TracedRun): void => {
    const { id, ended, context, assembly, watch } = run;
    const { command } = assembly.run;
    const ageMs = (clockOf(run) - assembly.spans.root.startUs) / 1000;
    const isDue = ageMs >= soonestStallMs(watch.ledger.thresholds) - LEAD_MS;
    if (ended) expectations.ended(id);
    else if (isDue && (command ? STATE_COMMANDS.includes(command) : assembly.walk))
      expectations.open(id, context.resource);
  };
}
