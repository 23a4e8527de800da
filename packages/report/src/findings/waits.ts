// Steps in which Terraform does one thing, and logs nothing: prompts, the lock, printing the plan.
import type { Step } from "@tfwalk/model";
import { greatest } from "d3-array";
import { code, counted, type Phrase, phrase, some } from "../format/phrase.ts";
import { callsOf } from "../measure/totals.ts";
import type { Finding, Part } from "../report-types.ts";
import { lengthOf } from "../run/intervals.ts";
import { stepsOf } from "../run/run-tree.ts";
import { isInferred, type TreeSpan, textOf } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { declaredAt } from "./source.ts";
import { tookOfRun } from "./wording.ts";

type Wording = Pick<Finding, "details" | "advice" | "source"> & { subject: Phrase; estimated?: boolean };
type Describe = (longest: TreeSpan, stakeMs: number, evidence: Evidence) => Wording;

export const askedFor = (prompt: TreeSpan): string => textOf(prompt, "terraform.variable") ?? "var.NAME";

export function adviseOnPrompt(prompt: TreeSpan, stakeMs: number): Finding["advice"] {
  const asked = askedFor(prompt);
  const name = asked.replace(/^var\./, "");
  // A backend's setting has no prefix.
  const ways =
    name === asked ? code(`-backend-config=${name}=…`) : phrase`${code(`-var ${name}=…`)} or ${code(`TF_VAR_${name}`)}`;
  return boundedAdvice(
    stakeMs,
    (saving) =>
      phrase`Pass it with ${ways} to save ${saving}. With ${code("-input=false")}, a missing value fails at once.`,
  );
}

const variablePrompt: Describe = (longest, stakeMs, { run, configuration }) => {
  const names = [...new Set([longest, ...stepsOf(run, "variable_prompt")].map(askedFor))];
  return {
    subject: phrase`Waiting at the prompt for ${some(names)}`,
    details: [],
    advice: adviseOnPrompt(longest, stakeMs),
    source: declaredAt(configuration, names[0]),
  };
};

const approval: Describe = (longest) => {
  if (!isInferred(longest)) return { subject: phrase`Waiting for approval`, details: [] };
  return {
    subject: phrase`A pause before the apply, most likely the prompt for approval,`,
    details: [
      phrase`The run had neither ${code("-auto-approve")} nor a plan file. ${code("TF_LOG=debug")} logs the prompt.`,
    ],
    estimated: true,
  };
};

export function explainLock(step: TreeSpan): Phrase {
  const attempts = callsOf(step.children).filter(({ name }, _, [first]) => name === first?.name).length;
  const asked =
    attempts > 1 ? `It asked ${counted(attempts, "time")}, so most likely` : "Either the backend was slow, or";
  return phrase`${asked} another run held the lock. The log does not say whose.`;
}

const stateLock: Describe = (longest) => ({ subject: phrase`Getting the state lock`, details: [explainLock(longest)] });

const planRender: Describe = (longest, stakeMs) => ({
  subject: phrase`Printing the plan`,
  details: [
    phrase`This is inferred from the silence after the plan, from line ${String(longest.line)}. The log names no resource there; the usual cause is the diff of a long string or JSON document.`,
  ],
  advice: boundedAdvice(
    stakeMs,
    (saving) =>
      phrase`Find the longest changed value in the printed plan. Wrapped in ${code("sensitive()")} it is not diffed, which saves ${saving}.`,
  ),
  estimated: true,
});

const WAITS: [Part, Step, Describe][] = [
  ["variablePrompt", "variable_prompt", variablePrompt],
  ["approval", "approval", approval],
  ["stateLock", "state_lock", stateLock],
  ["stateUnlock", "state_unlock", () => ({ subject: phrase`Releasing the state lock`, details: [] })],
  ["planRender", "plan_render", planRender],
];

export function findWaits(evidence: Evidence): Candidate[] {
  const { run, partsMs } = evidence;
  return WAITS.flatMap(([part, step, describe]) => {
    const [span, stakeMs] = [greatest(stepsOf(run, step), lengthOf), partsMs[part]];
    if (!span) return [];
    const { subject, estimated = run.coarse, ...rest } = describe(span, stakeMs, evidence);
    const title = phrase`${subject} ${tookOfRun(evidence, stakeMs, estimated)}`;
    return { kind: "phase", part, stakeMs, title, ...rest, estimated, span };
  });
}
