import { createReadStream, existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { stateDirectory } from "@tfwalk/host/state-directory";
import { reasonOf } from "@tfwalk/host/terminal";
import { readTrace } from "@tfwalk/trace/otlp";
import { type History, LookupError, openHistory, removeRuns, setAsideFiles } from "../history/index.ts";
import { savedTraces } from "../history/spool/files.ts";
import { withLocalHistory } from "./ask.ts";
import { namedRuns } from "./spans.ts";

export interface Forgotten {
  store: string;
  ids: string[];
  /** What went wrong after the runs were removed. To forget them again finishes the work. */
  faults: string[];
  /** Files of the state directory that may hold something of them, and were left. */
  left: string[];
}

/** For a run that history never got, as when tfwalk was killed. */
async function idsInFiles(files: string[], given: string): Promise<string[]> {
  const traces = new Map<string, string>();
  for (const file of files) {
    try {
      for await (const { runId, spans } of readTrace(createReadStream(file), () => {}))
        if (spans[0] && [runId, spans[0].traceId].some((id) => id.startsWith(given)))
          traces.set(runId, spans[0].traceId);
    } catch {
      // It has been removed since, or the rest of it is damaged.
    }
  }
  if (new Set(traces.values()).size > 1)
    throw new LookupError("ambiguous", `several ids begin with ${given}. Give more of it`);
  return [...traces.keys()];
}

/** A run that is forgotten already may be named again. */
async function idsOf(history: History, id: string, files?: string[]): Promise<string[]> {
  const earlier = await history.forgottenBeginning(id);
  const stored = await namedRuns(history, { id }).catch(async (error) => {
    if (!(error instanceof LookupError) || error.problem !== "unknown") throw error;
    if (earlier.length > 0) return [];
    const sent = await history.waiting.idsBeginning(id);
    if (sent.length > 1) throw new LookupError("ambiguous", `several ids begin with ${id}. Give more of it`);
    if (sent.length > 0) return sent.map((id) => ({ id }));
    if (!files) throw error;
    const unstored = id ? await idsInFiles(files, id.toLowerCase()) : [];
    if (unstored.length > 0) return unstored.map((id) => ({ id }));
    const setAside = setAsideFiles(history.name);
    throw setAside.length > 0
      ? new LookupError("unknown", `${error.message}. It may be in ${setAside.join(" or ")}`)
      : error;
  });
  // The same command, given again, must not take another run whose id begins alike.
  if (earlier.length > 0 && stored.some((run) => run.id.startsWith(id.toLowerCase())))
    throw new LookupError("ambiguous", `a forgotten run's id also begins with ${id}. Give more of it`);
  return [...earlier, ...stored.map((run) => run.id)];
}

/** Nothing is removed unless every id names a run. */
async function forgetIn(history: History, given: string[], files?: string[]): Promise<Forgotten> {
  const ids = new Set<string>();
  for (const id of given) for (const whole of await idsOf(history, id, files)) ids.add(whole);
  await history.forget([...ids]);
  const faults: string[] = [];
  await history.rewrite().catch((error) => faults.push(`cannot rewrite ${history.name}: ${reasonOf(error)}`));
  return { store: history.name, ids: [...ids], faults, left: [] };
}

/** Removes runs from `database`, or else from the state directory's history and saved traces. */
export async function forgetRuns(given: string[], { state, database }: { state?: string; database?: string }) {
  if (database) {
    const history = await openHistory({ database });
    return forgetIn(history, given).finally(() => history.close());
  }
  const forgotten = await withLocalHistory(state, (history) =>
    forgetIn(
      history,
      given,
      savedTraces(state).map(({ file }) => file),
    ),
  );
  for (const trace of savedTraces(state)) {
    await removeRuns(trace, forgotten.ids).catch((error) => {
      // If it was renamed as it was closed, it is not gone.
      const isGone = error.code === "ENOENT" && !savedTraces(state).some(({ stem }) => stem === trace.stem);
      if (!isGone) forgotten.faults.push(`cannot change ${trace.file}: ${reasonOf(error)}`);
    });
  }
  const [log, outbox] = ["shims.log", "outbox"].map((name) => path.join(stateDirectory(state), name)) as [
    string,
    string,
  ];
  const hasEvents = existsSync(outbox) && readdirSync(outbox).length > 0;
  const left = [...setAsideFiles(forgotten.store), ...(existsSync(log) ? [log] : []), ...(hasEvents ? [outbox] : [])];
  return { ...forgotten, left };
}
