// The time that live applies have left. A run's graph and its history are fetched once, and its progress comes with each look.

import { type Remaining, remainingOf } from "@tfwalk/analysis/estimate";
import type { ApplyProgress } from "@tfwalk/model";
import type { LiveRun, LiveSource, SourceRun } from "@tfwalk/model/live-view";
import pLimit, { type LimitFunction } from "p-limit";
import type { Past, TimedApply } from "./live-past.ts";

const RETRY_MS = 5000;
const RENEW_MS = 1000;
/** Of one look. Runs that it leaves no time for keep their last figure, and come first at the next. */
const REPLAYING_MS = 30;
/** Of all live runs together. Further runs get only their count. */
const MAX_STEPS = 300_000;
/** Each waits for its parser's next tick. */
const GRAPHS_AT_ONCE = 16;

interface Known {
  graph: string;
  /** Until then, it is not asked for again. */
  untilMs: number;
  timed?: TimedApply;
  remaining?: Remaining;
  replayedAtMs: number;
}

export class RemainingTimes {
  readonly #live: LiveSource;
  readonly #past: Past;
  readonly #inTurn: LimitFunction;
  readonly #onFault: (error: unknown) => void;
  readonly #graphsInTurn = pLimit(GRAPHS_AT_ONCE);
  #known = new Map<string, Known>();

  /** History is asked `inTurn`. */
  constructor(live: LiveSource, past: Past, inTurn: LimitFunction, onFault: (error: unknown) => void) {
    [this.#live, this.#past, this.#inTurn, this.#onFault] = [live, past, inTurn, onFault];
  }

  /** Gives what is worth waiting for. Runs that are not among these are forgotten. */
  learn(runs: SourceRun[]): Promise<void>[] {
    const before = this.#known;
    this.#known = new Map();
    let steps = 0;
    return runs.flatMap((run) => {
      const [{ progress }, earlier] = [run, before.get(run.id)];
      steps += progress?.done.length ?? 0;
      if (steps > MAX_STEPS) return [];
      if (earlier) this.#known.set(run.id, earlier);
      if (!progress || (earlier?.graph === progress.graph && Date.now() < earlier.untilMs)) return [];
      // What was said at the prompt stands until the walk's own graph has come.
      const { remaining } = earlier ?? {};
      const known = { graph: progress.graph, untilMs: Number.POSITIVE_INFINITY, remaining, replayedAtMs: 0 };
      this.#known.set(run.id, known);
      const learnt = this.#fetch(run, known).catch((error) => {
        known.untilMs = Date.now() + RETRY_MS;
        this.#onFault(error);
      });
      return earlier?.graph === progress.graph ? [] : learnt;
    });
  }

  async #fetch({ id, project, owner, workspace, state }: LiveRun, known: Known): Promise<void> {
    const found = await this.#graphsInTurn(() => this.#live.graphOf(id));
    if (found?.graph !== known.graph) known.untilMs = Date.now() + RENEW_MS;
    else
      known.timed = await this.#inTurn(() => this.#past.timeApply({ project, owner, workspace, state }, found.steps));
  }

  #replayDue(runs: SourceRun[]): void {
    const startMs = Date.now();
    const due = runs.flatMap(({ id, progress }): [Known, TimedApply, ApplyProgress][] => {
      const known = this.#known.get(id);
      if (!known?.timed || known.graph !== progress?.graph || startMs - known.replayedAtMs < RENEW_MS) return [];
      return [[known, known.timed, progress]];
    });
    for (const [known, { plan }, progress] of due.sort(([a], [b]) => a.replayedAtMs - b.replayedAtMs)) {
      if (known.replayedAtMs > 0 && Date.now() - startMs > REPLAYING_MS) return;
      Object.assign(known, { remaining: remainingOf(plan, progress), replayedAtMs: startMs });
    }
  }

  addTo(runs: SourceRun[]): LiveRun[] {
    this.#replayDue(runs);
    return runs.map(({ progress, ...run }) => {
      const { remaining, timed } = (progress && run.status === "running" && this.#known.get(run.id)) || {};
      const open = run.open.map((item) => ({
        ...item,
        usualMs: item.usualMs ?? (item.stuck ? undefined : timed?.usualMs.get(`${item.action} ${item.name}`)),
      }));
      // History cannot say when work that is stuck will end.
      const left = open.some(({ stuck }) => stuck) ? undefined : remaining;
      return { ...run, open, remainingMs: left?.ms, remainingUnknown: left?.unknown || undefined };
    });
  }
}
