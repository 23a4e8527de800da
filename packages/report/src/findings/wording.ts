// Sentences about one span, which several findings share.
import { type Action, changesResources } from "@tfwalk/model";
import { greatest, groups, sum } from "d3-array";
import { code, counted, duration, type Phrase, percent, phrase, roughly, some } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import { describeOpen } from "../measure/open-work.ts";
import { statusOf } from "../measure/retries.ts";
import { callsOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { isRunning, type RunTree } from "../run/run-tree.ts";
import {
  addressOf,
  descendants,
  isProvisioning,
  isResource,
  numberOf,
  oneOf,
  stepOf,
  type TreeSpan,
  textOf,
} from "../run/span-tree.ts";

export const timeOf = (ms: number, estimated: boolean): string => (estimated ? roughly(ms) : duration(ms));

export const tookOfRun = ({ durationMs }: Measures, ms: number, estimated: boolean): string =>
  `took ${timeOf(ms, estimated)}, ${percent(ms, durationMs)} of the run`;

/** A command of the tool that ran, to be typed as it is. */
export const commandOf = ({ span }: RunTree, words: string): Phrase =>
  code(`${textOf(span, "terraform.tool") === "opentofu" ? "tofu" : "terraform"} ${words}`);

export function nameResource(span: TreeSpan): Phrase {
  const addresses = oneOf(span);
  return addresses ? phrase`one of these: ${some(addresses)}` : code(addressOf(span));
}

export function wordRemoval(dependsOnCount: number, saving: string): Phrase {
  const [one, them] = dependsOnCount > 1 ? ["Each", "them"] : ["It", "it"];
  return phrase`Removing ${them} would save ${saving}. ${one} can go only if what waits needs nothing of the other side but the values that it refers to. If it needs more, give the ${code("depends_on")} to only the resources that do.`;
}

interface Verb {
  to: string;
  being: string;
}

const VERBS: Record<Action, Verb> = {
  create: { to: "create", being: "creating" },
  update: { to: "update", being: "updating" },
  delete: { to: "destroy", being: "destroying" },
  read: { to: "read", being: "reading" },
  import: { to: "import", being: "importing" },
  invoke: { to: "run", being: "running" },
  list: { to: "list", being: "listing" },
};
/** In a plan, these are only what is planned. */
const CHANGES: (Action | undefined)[] = ["create", "update", "delete", "invoke"];

export function verbOf(run: RunTree, span: TreeSpan): Verb {
  const walk = run.walks.find((each) => each.resources.includes(span))?.name;
  const action = textOf(span, "terraform.action");
  const known = action && VERBS[action];
  if (known && (changesResources(walk) || !CHANGES.includes(action))) return known;
  if (walk === undefined || walk === "unknown") return { to: "finish", being: "working on" };
  if (walk === "apply") return { to: "apply", being: "applying" };
  if (walk === "destroy") return { to: "destroy", being: "destroying" };
  if (walk === "validate") return { to: "validate", being: "validating" };
  return isResource(span) ? { to: "refresh and plan", being: "planning" } : { to: "evaluate", being: "evaluating" };
}

const MIN_POLLS = 3;

/** The operation that filled most of some spans' time, if one did. */
export function describeBusiest(calls: TreeSpan[], within: TreeSpan[]): Phrase[] {
  const [name, each = []] =
    greatest(
      groups(calls, (call) => call.name),
      ([, alike]) => sum(alike, lengthOf),
    ) ?? [];
  const [partUs, wholeUs] = [sum(each, lengthOf), sum(within, lengthOf)];
  if (!name || partUs < wholeUs / 4) return [];
  const time = duration(toMs(partUs / each.length));
  return [
    phrase`${percent(Math.min(partUs, wholeUs), wholeUs)} of their time was in ${counted(each.length, "call")} of ${code(name)}, at ${time} each.`,
  ];
}

/** What a resource spent its time on, as far as the log shows. */
export function explainWork(span: TreeSpan): Phrase[] {
  const inside = descendants(span);
  const wholeUs = lengthOf(span);
  const provisioners = inside.filter(isProvisioning);
  if (provisioners.length > 0 && coveredUs(provisioners) >= wholeUs / 4) {
    const names = new Set(provisioners.flatMap((step) => (stepOf(step) === "provisioner" ? step.name : [])));
    const where = names.size > 0 ? some([...names]) : "its provisioners";
    return [phrase`${duration(toMs(coveredUs(provisioners)))} of that was in ${where}.`];
  }

  const calls = callsOf(inside);
  const byOperation = groups(calls, (call) => call.name);
  const inCallsUs = coveredUs(calls);
  const busiest = greatest(byOperation, ([, each]) => sum(each, lengthOf));
  if (busiest && inCallsUs >= wholeUs / 2) {
    const [name, each] = busiest;
    return [phrase`${counted(each.length, "call")} of ${code(name)} took ${duration(toMs(coveredUs(each)))} of that.`];
  }

  const spreadUs = (each: TreeSpan[]) => (each.at(-1) as TreeSpan).endUs - (each[0] as TreeSpan).startUs;
  const polled = greatest(
    byOperation.filter(([, each]) => each.length >= MIN_POLLS && spreadUs(each) >= wholeUs / 2),
    ([, each]) => each.length,
  );
  const inCalls = duration(toMs(inCallsUs));
  if (polled) {
    const [name, each] = polled;
    // A resource that is not there yet, or is gone, is polled for with 404s.
    const refused = each.filter((call) => (statusOf(call) ?? 0) >= 400 && statusOf(call) !== 404);
    const [first] = refused;
    if (first && refused.length >= each.length / 2) {
      const error = textOf(first, "error.type");
      const answer = phrase`${statusOf(first) ?? ""}${error ? phrase` (${code(error)})` : ""}`;
      return [
        phrase`The provider tried ${code(name)} ${each.length} times, and ${refused.length} were answered ${answer}.`,
      ];
    }
    return [
      phrase`The provider called ${code(name)} ${each.length} times while it waited; API calls took only ${inCalls}.`,
    ];
  }
  const polls = numberOf(span, "terraform.polls") ?? 0;
  if (polls >= MIN_POLLS) return [phrase`The provider polled ${polls} times, waiting for it to reach a state.`];
  return calls.length > 0 ? [phrase`Its ${counted(calls.length, "API call")} took only ${inCalls} of that.`] : [];
}

/** Its last call, and what waited behind it. */
export function explainStop(run: RunTree, span: TreeSpan): Phrase[] {
  const { lastCall, blocked, blockedCount } = describeOpen(run, span);
  const [unanswered, wait] = isRunning(run)
    ? ["has not returned yet", blockedCount > 1 ? "wait" : "waits"]
    : ["never returned", "waited"];
  const sentences: Phrase[] = [];
  if (lastCall && (lastCall.open || !span.children.some(isProvisioning))) {
    const answer = lastCall.open ? `, which ${unanswered}` : lastCall.status ? `, answered ${lastCall.status}` : "";
    const was = lastCall.inferred ? "was probably" : "was";
    sentences.push(phrase`Its last call ${was} ${code(lastCall.name)} (line ${String(lastCall.line)})${answer}.`);
  }
  if (blockedCount > 0) sentences.push(phrase`Behind it ${wait} ${some(blocked, blockedCount)}.`);
  return sentences;
}
