// What Terraform prints for its user as it ends, which a capture of the console has beside the log.

import type { EventBody } from "../events/events.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { addEvent } from "../runs/run-log.ts";
import { causeIn } from "../scrub/detail.ts";
import { hasLastWalk, isLastWalk } from "../vocabulary/commands.ts";

/** An error has a bar before each line, in whatever characters a console has made of it, unless colours are off. */
const PRINTED =
  /^([\u0080-\uffff]{1,9} )?(?:Error: (.+)| {2}Who: +(\S+)$|Apply complete!|Destroy complete!|Success! The config|No changes\. |Saved the plan to: |Note: You didn't use the -out |[TOHC][\w ]{7,19} has been successfully initialized!)/;

/** Standard output can be captured late, among the lines of the next command. */
const SUCCESS = new Map<unknown, RegExp>([
  ["apply", /^(?:Apply|Destroy) /],
  ["destroy", /^Destroy /],
  ["validate", /^Success/],
  ["plan", /^(?:No changes|Saved|Note)/],
  ["init", / initialized!/],
]);

const UNLOCK_FAILED = "Error releasing the state lock";

/** What a CI system says of a step. */
const OF_RUNNER = /^(?:Process completed with exit code|\w+ exited with code) \d/;
const WARNING = /^([\u0080-\uffff]{1,9} )?Warning: /;

/** Give it each line that is not the log's. A warning may quote another program's `Error:`, which is then none of the run's. */
export function isInWarning(line: string, { run, line: number }: LineContext): boolean {
  if (!run) return false;
  const { warning } = run;
  const heading = WARNING.exec(line);
  if (heading) run.warning = { bar: heading[1]?.trim() ?? "", line: number };
  if (heading || !warning || line.trim() === "") return false;
  // With no bar a warning has no end, but an error of its own has a blank line before it.
  const isInside = warning.bar ? line.startsWith(warning.bar) : warning.line === number - 1;
  run.warning = warning.bar && !isInside ? undefined : { ...warning, line: number };
  return isInside && line.includes("Error: ");
}

const SOURCE_ROW = /^ *\d+: /;

/** Give it each line that is not the log's. The first error that is printed gains the cause that its detail names. */
export function readPrintedDetail(line: string, { run, scrub, line: number }: LineContext): void {
  if (!run?.lacksCause) return;
  const { bar, summary } = run.lacksCause;
  const detail = line.startsWith(bar) ? line.slice(bar.length) : undefined;
  const cause = detail && !SOURCE_ROW.test(detail) && causeIn(detail, scrub);
  if (detail === undefined || cause) run.lacksCause = undefined;
  if (cause && !summary.includes(cause))
    addEvent(run, { kind: "printed_error", summary: `${summary}: ${cause}` }, run.latestUs, number, false);
}

export const mayBePrinted = (line: string): boolean => PRINTED.test(line);

/** With no bar it could be any program's, a provider's message, or a value that a command was asked to show. */
function isOwnPlainError({ run, reading: { continuation } }: LineContext): boolean {
  const inProviderRecord =
    continuation?.of === "plugin" || (continuation?.of === "fields" && continuation.record.facts.provider);
  return run?.plainErrors === true && !inProviderRecord && (hasLastWalk(run.command) || run.command === "init");
}

/** `marked`: something other than a bar shows that the line is Terraform's. */
export function readPrintedLine(line: string, context: LineContext, marked = false): void {
  const { run, scrub } = context;
  const [whole, bar, error, who] = PRINTED.exec(line) ?? [];
  if (!run || !whole) return;
  // The line has no time of its own.
  const tell = (body: EventBody) => addEvent(run, body, run.latestUs, context.line, false);
  if (error) {
    // After its own last words, or once it has done its work and released the state, an error is that of a later command, which ran without a log.
    const isOver = run.printed === "success" || (run.unlocked && isLastWalk(run.command, run.lastWalk));
    const mayBeOwn = isOver ? error.startsWith(UNLOCK_FAILED) : !OF_RUNNER.test(error);
    if (!mayBeOwn || !(bar || marked || isOwnPlainError(context))) return;
    const summary = scrub.freeText(error).replace(/:$/, "");
    const lacksCause = bar && run.printed !== "error" ? { bar: bar.trim(), summary } : undefined;
    Object.assign(run, { printed: "error", waitingFor: undefined, lacksCause });
    tell({ kind: "printed_error", summary });
  } else if (who) {
    const name = run.printed === "error" && !scrub.strict && scrub.word(who, /^[\w.\\$-]{0,64}@[\w.-]{1,100}$/);
    if (name) tell({ kind: "lock_holder", name });
  } else if (!bar && !run.printed && SUCCESS.get(run.command)?.test(whole)) {
    run.printed = "success";
    tell({ kind: "printed_success" });
  }
}
