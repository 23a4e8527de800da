import {
  formatDuration,
  isPromptStep,
  ownAttributes,
  type ResourceAttributes,
  type Span,
  stepFacts,
} from "@tfwalk/model";
import { processRows } from "./processes.ts";
import { cut, SHOWN, type TalliedTime, type Tally } from "./tally.ts";

/** A label, and a line of the summary for each text that is not empty. */
export type SummaryRow = [label: string, texts: string[]];

const WORTH_TELLING_US = 1e6;
/** Work on the state is told when it takes this share of the run, or this long. */
const SLOW_STATE = { share: 0.05, us: 10e6 };

export const time = (us: number): string => formatDuration(us / 1000);

const totalText = (name: string, { count, us, longestUs }: TalliedTime, many: string): string =>
  count === 1 ? `${name} ${time(us)}` : `${name} ${time(us)} in ${count} ${many} (longest ${time(longestUs)})`;

function initText({ inits }: Tally): string {
  return [...inits]
    .filter(([, { us }]) => us >= 1000)
    .sort(([, a], [, b]) => b.us - a.us)
    .slice(0, SHOWN)
    .map(([name, total]) => totalText(name, total, "launches"))
    .join(", ");
}

function stepsIn(row: "state" | "prompt", { steps }: Tally): { total: TalliedTime; text: string }[] {
  return [...steps].flatMap(([step, total]) => {
    const { told, prompt } = stepFacts(step);
    return told && row === (prompt ? "prompt" : "state") ? [{ total, text: totalText(told[0], total, told[1]) }] : [];
  });
}

function stateText(tally: Tally, workUs: number): string {
  const slowUs = Math.max(WORTH_TELLING_US, Math.min(SLOW_STATE.us, workUs * SLOW_STATE.share));
  return stepsIn("state", tally)
    .flatMap(({ total, text }) => (total.us >= slowUs ? [text] : []))
    .join(", ");
}

function promptText(tally: Tally): string {
  return stepsIn("prompt", tally)
    .flatMap(({ total, text }) => (total.us >= WORTH_TELLING_US ? [total.inferred ? `likely ${text}` : text] : []))
    .join(", ");
}

/** Whether a run's own status says more than its result and exit code do. */
const explains = (run: Span): boolean =>
  Boolean(run.error) &&
  run.attributes["terraform.result"] !== "cancellation" &&
  !/^(exit status|failed$|the log stops)/.test(run.error ?? "");

export function failures(run: Span, { errors, failedSave = "" }: Tally): string[] {
  // A test may expect them.
  if (run.attributes["terraform.result"] === "success") return [];
  return errors.isEmpty && explains(run) ? [cut(run.error ?? "")] : [...errors.lines, failedSave];
}

export function rowsOf(run: Span, tally: Tally): SummaryRow[] {
  const { throttled } = tally;
  const workUs = [...tally.steps].reduce(
    (left, [step, { us }]) => (isPromptStep(step) ? left - us : left),
    run.endUs - run.startUs,
  );
  return [
    ["failed", failures(run, tally)],
    ["unfinished", [tally.unfinished.lines.join(", ")]],
    ["slowest", [tally.slowest.map(({ name, us }) => `${name} ${time(us)}`).join(", ")]],
    ["provider init", [initText(tally)]],
    ["state", [stateText(tally, workUs)]],
    ...processRows(run, tally, workUs),
    ["at a prompt", [promptText(tally)]],
    ["throttled", throttled > 0 ? [`${throttled} API ${throttled === 1 ? "call" : "calls"}`] : []],
    ["alert", tally.alerts.lines],
  ];
}

export function identityRows(resource: ResourceAttributes): SummaryRow[] {
  const own = Object.entries(ownAttributes(resource)).map((pair) => pair.join("="));
  return [
    ["project", [cut(String(resource["terraform.project"] ?? ""))]],
    ["attributes", [cut(own.join(", "))]],
  ];
}
