// What Terraform itself has under way outside any vertex, and whether a log that stops there can be a finished one.
import type { Task } from "../events/backend-events.ts";
import type { LogEvent, StepKind } from "../events/events.ts";
import type { RunLog } from "./run-log.ts";

export interface OwnWork {
  backend?: string;
  /** A lock was asked for in words that the release of it will be too. */
  locked?: true;
  task?: Task | StepKind;
  taskSure?: true;
  /** Core does nothing else meanwhile, so its next line ends the task. */
  taskEndsAtNextLine?: true;
  request?: { sure?: true; announced?: true; isUpload?: true; endsAtNextLine?: true };
  save?: { sure?: true; uploading?: true; answered?: true; uploaded?: true };
  /** The state is, or has gone to, a file of that name. */
  erroredFile?: true;
}

export function ownWorkOf(run: RunLog): OwnWork {
  run.own ??= {};
  return run.own;
}

export const endsAtNextLine = ({ own }: RunLog): boolean =>
  own !== undefined && (own.taskEndsAtNextLine === true || own.request?.endsAtNextLine === true);

/** `unsure`: it has begun something that would be its last line whether it ended or hung. */
export function ownActivity({ own = {} }: RunLog): "busy" | "unsure" | "idle" {
  const { taskSure, request, save } = own;
  if (taskSure || request?.sure || (save?.sure && !save.uploaded)) return "busy";
  const isDownload = request !== undefined && (own.task === undefined || own.task === "state_read") && !save;
  return isDownload || own.task === "module_install" || (save && !save.uploaded) ? "unsure" : "idle";
}

function beginTask(run: RunLog, task: OwnWork["task"], sure: boolean): void {
  Object.assign(ownWorkOf(run), {
    task,
    taskSure: sure || undefined,
    taskEndsAtNextLine: undefined,
    request: undefined,
    save: undefined,
  });
}

export function trackOwnWork(run: RunLog, event: LogEvent): void {
  if (event.kind === "step") beginTask(run, event.step, event.sure ?? false);
  else if (event.kind === "task") beginTask(run, event.task, event.sure ?? false);
  else if (event.kind === "phase") beginTask(run, undefined, run.operations > 0 && run.level !== "info");
  else if (event.kind === "walk") beginTask(run, undefined, false);
  else if (run.own?.save && (event.kind === "state_saved" || endsWalksSave(run, event)))
    run.own.save = run.own.request = undefined;
}

/** The assembler tells more exactly when a save within a walk ends. Here it matters only that it is over with the walk. */
const endsWalksSave = (run: RunLog, event: LogEvent): boolean =>
  run.level === "trace"
    ? event.kind === "visited" && run.openVertices === 0
    : event.kind === "provider_exit" || event.kind === "work";
