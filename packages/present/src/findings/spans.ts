// Sentences about one span, which several findings share.

import type {
  Activity,
  Answer,
  answersOf,
  busiestIn,
  FactsOf,
  installOf,
  loadOf,
  resourceOf,
  Verb,
  Work,
} from "@tfwalk/analysis/rules";
import { stepFacts } from "@tfwalk/model";
import { code, counted, duration, type Phrase, phrase } from "@tfwalk/model/phrase";
import { listed, type Maybe, sentences, TRACE } from "./wording.ts";

export const VERBS: Record<Verb, { to: string; being: string }> = {
  create: { to: "create", being: "creating" },
  update: { to: "update", being: "updating" },
  delete: { to: "destroy", being: "destroying" },
  read: { to: "read", being: "reading" },
  import: { to: "import", being: "importing" },
  invoke: { to: "run", being: "running" },
  list: { to: "list", being: "listing" },
  work: { to: "finish", being: "working on" },
  apply: { to: "apply", being: "applying" },
  validate: { to: "validate", being: "validating" },
  plan: { to: "refresh and plan", being: "planning" },
  evaluate: { to: "evaluate", being: "evaluating" },
};

export const nameResource = ({ address, oneOf }: ReturnType<typeof resourceOf>): Phrase =>
  oneOf ? phrase`one of these: ${listed(oneOf)}` : code(address);

export const nameInstall = ({ name, isProvider }: ReturnType<typeof installOf>): Phrase =>
  isProvider ? phrase`the ${code(name)} provider` : code(name);

/** From the name of the span of a provider's start. */
export const nameStarted = (init: string): Phrase => phrase`the ${code(init.replace(/^init /, ""))} provider`;

/** To follow "The run was still". */
export function describeActivity({ name, step, verb, resource, install, variable, within, resourceType }: Activity) {
  if (verb) return phrase`${VERBS[verb].being} ${resource ? nameResource(resource) : code(name)}`;
  const { doing } = stepFacts(step);
  if (doing)
    return sentences(
      phrase`${doing}`,
      install && nameInstall(install),
      variable && code(variable),
      within && phrase`(in ${code(within)})`,
    );
  return sentences(
    name.startsWith("init ") ? phrase`starting ${nameStarted(name)}` : phrase`in ${code(name)}`,
    within && phrase`(${code(within)})`,
    resourceType && phrase`for a resource of type ${code(resourceType)}`,
  );
}

export const describeBusiest = (busiest: ReturnType<typeof busiestIn>): Maybe =>
  busiest &&
  phrase`${busiest.percent}% of their time was in ${counted(busiest.calls, "call")} of ${code(busiest.operation)}, at ${duration(busiest.meanMs)} each.`;

function nameAnswer({ status, reason, error }: Answer): Phrase {
  const named = error && error !== String(status) ? phrase` (${code(error)})` : "";
  return phrase`${reason ? code(`${status} ${reason}`) : String(status ?? "")}${named}`;
}

function describePolling({ operation, calls, ms, sameUrl, notFound }: Extract<Work, { in: "polling" }>): Phrase {
  if (!sameUrl)
    return phrase`The provider called ${code(operation)} ${calls} times while it waited${ms > 0 ? `; API calls took only ${duration(ms)}` : ""}.`;
  const missing = notFound
    ? `, and ${notFound === calls ? "each time" : counted(notFound, "time")} it was not found (404)`
    : "";
  return phrase`The provider asked for one URL ${calls} times, with ${code(operation)}${missing}.${ms > 0 ? ` Those calls took ${duration(ms)}.` : ""}`;
}

export const describeWork = (work: Work | undefined): Maybe =>
  work?.unowned
    ? sentences(
        describeSpent(work),
        phrase`Of those, ${work.unowned} name no resource in the log, but were probably for this one.`,
      )
    : describeSpent(work);

function describeSpent(work: Work | undefined): Maybe {
  switch (work?.in) {
    case "provisioners":
      return phrase`${duration(work.ms)} of that was in ${work.provisioners.count > 0 ? listed(work.provisioners) : "its provisioners"}.`;
    case "actions":
      return work.ms === undefined
        ? phrase`That includes any actions that it triggered. ${TRACE} would show their time apart from the change itself.`
        : phrase`${duration(work.ms)} of that was in the actions that it triggered, of type ${listed(work.types)}.`;
    case "calls":
      return phrase`${counted(work.calls, "call")} of ${code(work.operation)} took ${duration(work.ms)} of that.`;
    case "refusals":
      return phrase`The provider tried ${code(work.operation)} ${work.calls} times, and ${work.refused} were answered ${nameAnswer(work)}.`;
    case "pages":
      return phrase`The provider fetched ${work.calls} pages of ${code(work.operation)}, which took ${duration(work.ms)} of that.`;
    case "polling":
      return describePolling(work);
    case "waiter":
      return phrase`The provider polled its status ${work.polls} times.`;
    case "unknown":
      return phrase`Its ${counted(work.calls, "API call")} took only ${duration(work.ms)} of that.`;
    case undefined:
      return undefined;
  }
}

export function describeAnswers({ operation, attempts, line, logged, ...got }: ReturnType<typeof answersOf>) {
  const answer = got.status
    ? phrase`was answered ${nameAnswer(got)}`
    : phrase`got no logged response${nameAnswer(got)}`;
  const times = attempts > 1 ? `on ${counted(attempts, "attempt")}, the first` : "once,";
  return phrase`${code(operation)} ${logged ? answer : "was retried"} ${times} at line ${String(line)}.`;
}

export function describeLoad({ walk, resources, providers, type }: ReturnType<typeof loadOf>): Phrase {
  if (providers)
    return phrase`In the ${code(walk)} phase, starting ${counted(providers.count, "provider")} was ${providers.percent}% of the work.`;
  const load = phrase`The ${code(walk)} phase had ${counted(resources, "resource")}`;
  if (!type) return phrase`${load}.`;
  return phrase`${load}; ${type.count} of type ${code(type.name)}, at ${duration(type.totalMs / type.count)} each, ${type.count > 1 ? "were" : "was"} ${type.percent}% of the work.`;
}

export const describeHolder = (holder: FactsOf<"state_lock">["holder"]): Phrase | undefined =>
  holder && phrase`The lock was ${holder.inferred ? "probably " : ""}held by ${code(holder.name)}.`;

export function describeLock(attempts: number): Phrase {
  const asked =
    attempts > 1 ? `It asked ${counted(attempts, "time")}, so most likely` : "Either the backend was slow, or";
  return phrase`${asked} another run held the lock. The log does not say which run.`;
}

export function adviseOnPrompt(asked: string, saving: string): Phrase {
  const noPrompt = phrase`With ${code("-input=false")}, a missing value fails at once.`;
  const [, provider, argument] = /^provider\.(.+)\.([^.]+)$/.exec(asked) ?? [];
  if (provider && argument)
    return phrase`Set ${code(argument)} in the block of the ${code(provider)} provider to save ${saving}. ${noPrompt}`;
  const name = asked.replace(/^var\./, "");
  // A backend's setting has no prefix.
  const ways =
    name === asked ? code(`-backend-config=${name}=…`) : phrase`${code(`-var ${name}=…`)} or ${code(`TF_VAR_${name}`)}`;
  return phrase`Pass ${code(asked)} with ${ways} to save ${saving}. ${noPrompt}`;
}
