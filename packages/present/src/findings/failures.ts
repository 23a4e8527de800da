// Why a run did not succeed.

import type { FactsOf, openOf, RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, joined, type Phrase, phrase } from "@tfwalk/model/phrase";
import {
  adviseOnPrompt,
  describeActivity,
  describeAnswers,
  describeHolder,
  describeLock,
  describeWork,
  VERBS,
} from "./spans.ts";
import { type Figures, listed, type Maybe, type Wordings } from "./wording.ts";

type Open = ReturnType<typeof openOf>;

const withError = (error: string | undefined) => (error ? phrase`: ${code(error)}` : "");

function describeStop(stop: Open["stop"] | undefined): Maybe[] {
  if (!stop) return [];
  const { running, lastCall: call, blocked } = stop;
  const [unanswered, wait] = running ? ["has not returned yet", "is holding up"] : ["never returned", "held up"];
  const answer = call?.open ? `, which ${unanswered}` : call?.status ? `, answered ${call.status}` : "";
  return [
    call &&
      phrase`Its last call was ${call.inferred ? "probably " : ""}${code(call.name)} (line ${String(call.line)})${answer}.`,
    blocked.count > 0 && phrase`This ${wait} ${listed(blocked)}.`,
  ];
}

function describeShared(shared: Open["shared"], running: boolean): Maybe[] {
  if (!shared) return [];
  const { provider, answers, work, unanswered: open } = shared;
  return [
    answers ? describeAnswers(answers) : describeWork(work),
    open &&
      phrase`${counted(open.calls, "call")} of ${code(open.operation)} ${running ? "still had no answer" : "never returned"}, ${open.calls > 1 ? "the first " : ""}from line ${String(open.line)}.`,
    phrase`The log does not say which of the ${code(provider)} provider's resources each call was for.`,
  ];
}

function describeOpen({ lockAttempts, answers, work, shared, stop }: Open): Maybe[] {
  if (lockAttempts === undefined)
    return [
      answers ? describeAnswers(answers) : describeWork(work),
      ...describeStop(stop),
      ...describeShared(shared, stop.running),
    ];
  return [
    stop.running
      ? phrase`${code("tfwalk top")} names the run that holds it, if that one is traced.`
      : describeLock(lockAttempts),
  ];
}

const adviseIfAsked = ({ activity }: Open, saving: string) =>
  activity.variable && adviseOnPrompt(activity.variable, saving);

const NOT_FOR_MEMORY = phrase`The kernel counted no out-of-memory kill, so that was not the cause. Something else sent the signal.`;

const describeKill = (kill: FactsOf<"log_stops">["kill"]): Maybe[] =>
  kill ? [phrase`Terraform was killed by ${code(kill.signal)}.`, kill.notForMemory && NOT_FOR_MEMORY] : [];

const describeLast = (last: FactsOf<"log_stops">["last"]): Maybe =>
  last && phrase`The last thing that it began was ${code(last.name)} (line ${String(last.line)}).`;

function describePhase(phase: NonNullable<FactsOf<"run_failure">["phase"]>): [when: Phrase | string, there?: Phrase] {
  switch (phase.is) {
    case "before_walks":
      return [
        "before it began to plan or apply",
        phrase`At that stage Terraform loads the configuration and the variables, and sets up the backend.`,
      ];
    case "after_state":
      return [
        "after it read the state, and before it began to plan or apply",
        phrase`At that stage Terraform loads the configuration, the variables and the providers' schemas.`,
      ];
    case "after_walk":
      return [phrase`in or after its ${code(phase.walk)} phase`];
    case "approval":
      return ["at the prompt for approval", phrase`Any answer but ${code("yes")} cancels the run.`];
    case "remote_run":
      return ["while HCP Terraform, or a server like it, executed it"];
  }
}

const PRINTED = phrase`The reason is not in the log: Terraform printed it.`;
const LOCK_TIMEOUT = phrase`Without ${code("-lock-timeout")}, a lock that is held fails the run at once.`;

const stepTitle = ({ ms, activity, error }: FactsOf<"step_failure">, { timeOf }: Figures) =>
  phrase`The run failed after ${timeOf(ms)} ${describeActivity(activity)}${withError(error)}`;

export const FAILURES = {
  unsaved_state: (facts, figures) => ({
    title: stepTitle(facts, figures),
    details: [
      ...describeStop(facts.stop),
      phrase`The backend may lack this run's changes. Terraform's own output says how to push ${code("errored.tfstate")}; do that before any other apply.`,
    ],
  }),

  step_failure(facts, figures) {
    const { activity, ms, error, stop, holder } = facts;
    if (activity.step !== "state_lock")
      return { title: stepTitle(facts, figures), details: [...describeStop(stop), !error && PRINTED] };
    const answer = error?.replace(/^the state could not be locked(?:: |$)/, "");
    return {
      title: phrase`The run could not get the state lock${ms >= 1000 ? ` after ${figures.timeOf(ms)}` : ""}${withError(answer)}`,
      details: [
        describeHolder(holder) ??
          phrase`If another run held it, Terraform's own output says who, under ${code("Lock Info")}.`,
        ...describeStop(stop),
        ms < 1000 && LOCK_TIMEOUT,
      ],
    };
  },

  resource_failure: ({ failed, ms, error, answers, stop }, { timeOf }) => ({
    title: phrase`${listed(failed, 1)} failed${ms >= 1000 ? ` after ${timeOf(ms)}` : ""}${withError(error)}`,
    details: [answers && describeAnswers(answers), ...describeStop(stop), !error && PRINTED],
  }),

  run_failure({ last, exitCode, error, phase, holder, suspects }) {
    const reason = /^(?:exit status \d+|failed)$/.test(error ?? "") ? undefined : error;
    const [when, there] = phase ? describePhase(phase) : [undefined, describeLast(last)];
    return {
      title: phrase`The run failed${when ? phrase` ${when}` : ""}${exitCode ? `, with exit code ${exitCode}` : ""}${withError(reason)}`,
      details: [
        describeHolder(holder) ?? there,
        suspects &&
          phrase`The error is in ${suspects.count > 1 ? "at least one of " : ""}${listed(suspects)}, since what depends on ${suspects.count > 1 ? "them" : "it"} was skipped.`,
        reason ? phrase`Terraform's own output has the full error.` : PRINTED,
      ],
    };
  },

  log_stops: ({ last, kill }) => ({
    title: phrase`The log stops mid-run, with no resource being worked on`,
    details: [...describeKill(kill), describeLast(last)],
  }),

  crash({ provider, type, error, frames, victims, verb, stop, notForMemory }) {
    const who = provider ? phrase`The ${code(provider)} provider` : type === "core panic" ? "Terraform" : "A provider";
    const during = verb ? phrase` while ${VERBS[verb].being} ${listed(victims)}` : "";
    return {
      title: phrase`${who} ${type === "provider exit" ? "died" : "panicked"}${during}${withError(error)}`,
      details: [
        frames.length > 0 && phrase`In ${joined(frames.map(code), ", called from ")}.`,
        victims.count > 1 && phrase`In progress at the time: ${listed(victims)}.`,
        notForMemory && NOT_FOR_MEMORY,
        ...describeStop(stop),
      ],
    };
  },

  interrupted({ open, others }, { stakeMs, timeOf, upTo }) {
    const title = phrase`The run was interrupted after ${duration(stakeMs)}`;
    if (!open) return { title };
    const share = open.ms < 1000 ? "while" : `${timeOf(open.ms)} of it`;
    return {
      title: phrase`${title}, ${share} ${describeActivity(open.activity)}`,
      details: [...describeOpen(open), others.count > 0 && phrase`Also cut short: ${listed(others)}.`],
      advice: adviseIfAsked(open, upTo),
    };
  },

  unfinished({ open, others, line, justBegun, mayPredateLog, kill }, { timeOf, upTo }) {
    const [doing, time, advice] = [describeActivity(open.activity), timeOf(open.ms), adviseIfAsked(open, upTo)];
    if (open.stop.running) {
      const details = [
        ...describeOpen(open),
        others.count > 0 && phrase`Also in progress or queued: ${listed(others)}.`,
      ];
      return { title: phrase`The run is ${doing}, for ${time} so far`, details, advice };
    }
    if (justBegun && open.lockAttempts !== undefined && open.lockAttempts <= 1) {
      return {
        title: phrase`The log ends as the run asks for the state lock, at line ${String(line)}`,
        details: [
          phrase`The log does not show whether the run was refused or kept waiting. If it was refused, Terraform's own output says who held the lock.`,
          LOCK_TIMEOUT,
        ],
      };
    }
    const after = justBegun ? "" : ` after ${mayPredateLog ? `at least ${duration(open.ms)}` : time},`;
    const began = phrase`The log ends just after it began, at line ${String(line)}, so its duration is unknown.`;
    return {
      title: phrase`The run was still ${doing}${after} when the log ended`,
      details: [
        ...describeKill(kill),
        ...(justBegun
          ? [began, ...describeStop(open.stop), ...describeShared(open.shared, false)]
          : describeOpen(open)),
        others.count > 0 && phrase`Also in progress: ${listed(others)}.`,
      ],
      advice,
    };
  },
} satisfies Partial<Wordings<RuleId>>;
