import { tellSlowdowns } from "./slowdowns.ts";
import type { Sources } from "./sources.ts";

/** Work that nobody asks for. Each replica does it, in the pool of workers, at its start and then again and again. */
export interface MaintenanceTask {
  /** Completes "Cannot …". */
  what: string;
  /** The pause between the end of one turn and the next. */
  everyMs: number;
  /** Whether these flags call for it. By default they do. */
  wanted?(options: Sources["options"]): boolean;
  run(sources: Sources): Promise<void>;
}

/** Long work goes on at the next turn, so that it does not keep a worker from the requests. */
const TURN_MS = 5000;
/** A profile is also made when it is asked for, so a burst of runs need not take a core from storing them. */
const PROFILES_TURN_MS = 250;

export const MAINTENANCE_TASKS: MaintenanceTask[] = [
  {
    what: "import saved traces",
    everyMs: 5000,
    wanted: ({ database }) => !database,
    run: async ({ history, options, log }) => (await history()).importSpool(options.state, (line) => log.warn(line)),
  },
  {
    what: "make the profiles of new runs",
    everyMs: 2000,
    run: async ({ history }) => void (await (await history()).profileAll(AbortSignal.timeout(PROFILES_TURN_MS))),
  },
  {
    what: "send notices of slowdowns",
    everyMs: 5000,
    wanted: ({ alertWebhook, teamWebhooks }) => Boolean(alertWebhook || teamWebhooks?.length),
    run: (sources) => tellSlowdowns(sources, AbortSignal.timeout(TURN_MS)),
  },
  {
    what: "remove old runs",
    everyMs: 60_000,
    run: async ({ history }) => (await history()).prune(AbortSignal.timeout(TURN_MS)),
  },
];
