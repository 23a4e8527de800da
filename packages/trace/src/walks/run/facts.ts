// What the other parts of the assembler may tell the run about itself.

import type { Caveat, EventOf } from "@tfwalk/log";
import { ignoreLaterKind } from "@tfwalk/model";
import type { Doubt, RunFacts } from "./state.ts";

const DEFAULT_PARALLELISM = 10;
const MAX_NAMED = 20;

export const startFacts = (unit: string | undefined): RunFacts => ({
  ended: false,
  unit,
  parallelism: DEFAULT_PARALLELISM,
  detailedExitCode: false,
  level: "info",
  caveats: [],
  doubts: [],
  silences: [],
  cutLines: 0,
  dropped: 0,
  interrupted: false,
  crashed: false,
  exceptions: [],
  takingFrames: false,
  walkNames: [],
  visits: 0,
  lostEnds: 0,
  bareWalks: 0,
  resourcesDone: 0,
  pastLock: false,
});

/** Takes in an event that says something of the whole run, and makes no span. */
export function noteFact(
  run: RunFacts,
  event: EventOf<
    | "start"
    | "command"
    | "level"
    | "caveat"
    | "cut_line"
    | "hidden_key"
    | "workspace"
    | "state_used"
    | "unit"
    | "interrupt"
    | "printed_error"
    | "printed_success"
    | "plugin_cache"
    | "lock_holder"
  >,
): void {
  switch (event.kind) {
    case "start":
      run.tool = event.tool;
      run.version = event.version;
      break;
    case "command":
      run.command = event.command;
      run.mode = event.mode;
      run.targets = event.targets;
      run.stateHash = event.stateHash;
      run.parallelism = event.parallelism || run.parallelism;
      run.asksApproval = event.asksApproval;
      run.lockOnce = event.lockOnce;
      run.detailedExitCode ||= event.detailedExitCode ?? false;
      break;
    case "level":
      run.level = event.level;
      break;
    case "caveat":
      noteCaveat(run, event.caveat);
      break;
    case "cut_line":
      run.cutLines++;
      break;
    case "hidden_key":
      run.hiddenBy = [...new Set([...(run.hiddenBy ?? []), event.name ?? ""])].slice(0, MAX_NAMED);
      break;
    case "workspace":
      run.workspace = event.name;
      break;
    case "state_used":
      run.stateHash = event.stateHash;
      break;
    case "unit":
      // What started the run knows better than its log.
      run.unit ??= event.name;
      if (run.unit === event.name) run.unitAfter ??= event.after;
      break;
    case "interrupt":
      run.interrupted = true;
      run.forced ??= event.forced;
      break;
    case "printed_error": {
      // The first counts, which is told again once its detail has named a cause.
      const first = run.printed?.error;
      run.printed = { error: first === undefined || event.summary.startsWith(`${first}: `) ? event.summary : first };
      break;
    }
    case "printed_success":
      run.printed = {};
      break;
    case "plugin_cache":
      run.pluginCache = true;
      break;
    case "lock_holder":
      run.lockHolder ??= event.name;
      break;
    default:
      ignoreLaterKind(event);
  }
}

/** Lines of another process are among the run's, and the rest of its own may be among another run's. */
export const isInterleaved = (run: RunFacts): boolean => run.caveats.includes("interleaved");

/** Some of the run's work has no span, because its lines were lost or too much was open. */
export const isPartial = ({ caveats, dropped }: RunFacts): boolean =>
  dropped > 0 || caveats.includes("lines_lost") || caveats.includes("starts_mid_run");

export function noteCaveat(run: RunFacts, caveat: Caveat): void {
  if (!run.caveats.includes(caveat)) run.caveats.push(caveat);
}

/** The first summary that says anything is the run's. */
export function noteFailure(run: RunFacts, summary: string): void {
  run.failure ||= summary;
}

export function tally(run: RunFacts, what: "dropped" | "visits" | "lostEnds" | "bareWalks"): void {
  run[what]++;
}

export function noteWalked(run: RunFacts, walk: string): void {
  if (!run.walkNames.includes(walk)) run.walkNames.push(walk);
}

export function noteDoubt(run: RunFacts, doubt: Doubt): void {
  if (!run.doubts.includes(doubt)) run.doubts.push(doubt);
}
