import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { hostname } from "node:os";
import type { ApplyGraph, LockHolder, Span, SpanBatch } from "@tfwalk/model";
import type { LiveSource } from "@tfwalk/model/live-view";
import { readTrace } from "@tfwalk/trace/otlp";
import QuickLRU from "quick-lru";
import type { PublishedRun } from "../describe.ts";
import { GRAPH_OF } from "../graph-question.ts";
import { joinSpans } from "../join-spans.ts";
import { DROPPED_AFTER_MS, holderFor, LOST_AFTER_MS, type Published, readPublished, viewOf } from "../view.ts";
import { ask } from "./answering.ts";
import { runsCutOff } from "./cut-off.ts";
import { liveDirectory, removeFiles, type SavedPart, type SpansAnswer, stemsIn } from "./files.ts";

const RUNS_WAIT_MS = 1500;
const SPANS_WAIT_MS = 10_000;
const WATCHED_RUNS = 32;

/** The runs of a process that did not answer. `refused`: nothing listens on its socket. */
async function readNote(stem: string, refused: boolean): Promise<Published> {
  const file = `${stem}.json`;
  const found = await Promise.all([readFile(file, "utf8"), stat(file)]).catch(() => undefined);
  const note = found && readPublished<{ host: string; device?: number }>(found[0]);
  if (!note) return { runs: [] };
  const noteAgeMs = Math.max(0, Math.round(Date.now() - found[1].mtimeMs));
  // On a shared disk, the socket of another machine or mount refuses too, and containers can share a host name.
  const isDead = refused && note.host === hostname() && (note.device ?? found[1].dev) === found[1].dev;
  if (noteAgeMs > DROPPED_AFTER_MS) {
    if (isDead) await removeFiles(stem);
    return { runs: [] };
  }
  const isLost = isDead || noteAgeMs > LOST_AFTER_MS;
  const runs = note.runs.map(
    (run): PublishedRun => ({
      ...run,
      status: isLost && run.status === "running" ? "lost" : run.status,
      ageMs: run.ageMs + noteAgeMs,
    }),
  );
  return { runs, commands: isLost ? [] : note.commands };
}

async function publishedBy(stem: string): Promise<Published> {
  try {
    return readPublished(await ask(stem, "", RUNS_WAIT_MS)) ?? (await readNote(stem, false));
  } catch (error) {
    return readNote(stem, (error as NodeJS.ErrnoException).code === "ECONNREFUSED");
  }
}

const runsIn = async (directory: string): Promise<PublishedRun[]> =>
  (await Promise.all((await stemsIn(directory)).map(publishedBy))).flatMap(({ runs }) => runs);

/** For a run of this process, which may have ended. */
export async function localHolderFor(refused: PublishedRun, state?: string): Promise<LockHolder | undefined> {
  const holding = (await runsIn(liveDirectory(state))).filter(({ lock }) => lock?.status === "held");
  return holderFor(refused, holding);
}

/** The live runs of every process that has this state directory. */
export function openLocalLive(state?: string): LiveSource {
  const directory = liveDirectory(state);
  /** So that a run that is being watched is read only as far as it has grown. */
  const read = new QuickLRU<string, { from: number; to: number; spans: Span[] }>({
    maxSize: WATCHED_RUNS,
    maxAge: 30_000,
  });

  async function sentSpans(runId: string, { file, from, to }: SavedPart): Promise<Span[]> {
    const known = read.get(runId);
    const before = known?.from === from && known.to <= to ? known : { to: from, spans: [] };
    const spans = [...before.spans];
    if (before.to < to) {
      for await (const batch of readTrace(createReadStream(file, { start: before.to, end: to - 1 }), () => {}, {
        mentioning: runId,
      }))
        if (batch.runId === runId) for (const span of batch.spans) spans.push(span);
    }
    read.set(runId, { from, to, spans });
    return spans;
  }

  async function spansOf(id: string): Promise<SpanBatch | undefined> {
    const asked = (await stemsIn(directory)).map(
      async (stem): Promise<SpansAnswer> => JSON.parse(await ask(stem, id, SPANS_WAIT_MS)),
    );
    const { unsent, saved } = (await Promise.any(asked).catch(() => undefined)) ?? {};
    if (!unsent) return undefined;
    return joinSpans(saved ? await sentSpans(id, saved) : [], unsent);
  }

  async function graphOf(id: string): Promise<ApplyGraph | undefined> {
    const asked = (await stemsIn(directory)).map(async (stem) =>
      JSON.parse(await ask(stem, GRAPH_OF + id, RUNS_WAIT_MS)),
    );
    return (await Promise.any(asked).catch(() => undefined)) ?? undefined;
  }

  return {
    graphOf,
    runs: async () => viewOf(await runsIn(directory)),
    async unfinished() {
      const [cutOff, told] = [await runsCutOff(state), await Promise.all((await stemsIn(directory)).map(publishedBy))];
      const runs = viewOf(told.flatMap((each) => each.runs));
      return {
        commands: told.flatMap(({ commands = [] }) => commands),
        runs: [...runs, ...cutOff.filter(({ id }) => !runs.some((run) => run.id === id))],
      };
    },
    // The saved trace is renamed or removed as its last run ends.
    spansOf: (id) => (id ? spansOf(id).catch(() => spansOf(id)) : Promise.resolve(undefined)),
    close: () => read.clear(),
  };
}
