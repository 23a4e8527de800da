// Which work a child process belongs to. Spans become final in the order of their ends, so the first that could have
// started a child, and that lasted until the child was gone, is the one that fits it best.
import { least } from "d3-array";
import { timingOf } from "../run/clock.ts";
import type { OpenSpan } from "../run/state.ts";
import type { Assembly } from "../state.ts";
import type { Child } from "./state.ts";

/** The kernel gives a start to the hundredth of a second, and a provider's stamps are taken by another clock reading. */
export const START_SLACK_US = 50_000;
/** A child that began and ended this near to its work's own ends fills it. */
const NEAR_US = 500_000;

export const runsCommands = ({ name }: OpenSpan): boolean =>
  name === "provisioner local-exec" || name === "EvalApplyProvisioners";

const providerOf = ({ type, attributes, parent }: OpenSpan): string | undefined =>
  type === "provider_phase" ? parent?.attributes["terraform.provider"] : attributes["terraform.provider"];

function couldStart(span: OpenSpan, { provider }: Child): boolean {
  if (span.type === "step") return !provider && (span.parent?.type !== "vertex" || runsCommands(span));
  return span.type !== "http" && provider !== undefined && provider === providerOf(span);
}

export const topsOf = (children: Child[]): Child[] => {
  const ids = new Set(children.map(({ id }) => id));
  return children.filter(({ parent }) => parent === undefined || !ids.has(parent));
};

/** Whether other work that could have started it was under way when it began. */
function hasRivalWork({ providers, walk }: Assembly, span: OpenSpan, { provider, startUs }: Child): boolean {
  const { rpcs, endedRpcs } = providers;
  if (provider === undefined) return runsCommands(span) && (walk?.vertices.working.size ?? 0) > 1;
  const others =
    span.type === "vertex"
      ? [...(walk?.vertices.working ?? [])]
          .filter(({ uses }) => uses?.type === provider)
          .map(({ enteredUs }) => enteredUs)
      : [...rpcs.values(), ...endedRpcs.items.slice(endedRpcs.head)]
          .filter((rpc) => rpc.provider === provider && rpc.span !== span && !rpc.held)
          .map((rpc) => rpc.span.startUs);
  return others.some((otherUs) => otherUs <= startUs + START_SLACK_US);
}

function spanOf(child: Child, parent: OpenSpan): OpenSpan {
  const within = (timeUs: number) => Math.min(parent.endUs, Math.max(parent.startUs, timeUs));
  return {
    id: child.spanId,
    parent,
    type: "process",
    name: child.name,
    startUs: within(child.startUs),
    endUs: within(child.end?.goneUs ?? parent.endUs),
    line: child.line,
    attributes: {
      "process.executable.name": child.program,
      ...(child.provider && { "terraform.provider": child.provider }),
      ...(child.end ? { "terraform.usage.cpu_ms": child.end.cpuMs } : { "terraform.outcome": "unfinished" }),
    },
  };
}

/** The spans of the children that belong to a span which is about to be sent, each before its parent. */
export function takeChildren(assembly: Assembly, span: OpenSpan): OpenSpan[] {
  const { sampled, run } = assembly;
  if (!sampled || sampled.children.length === 0 || span.type === "process") return [];
  const slackUs = Math.max(START_SLACK_US, timingOf(assembly).endSlackUs);
  const isCutOff = run.ended && span.attributes["terraform.outcome"] === "unfinished";
  const holds = ({ startUs, end }: Child) =>
    startUs >= span.startUs - slackUs && startUs <= span.endUs && (end ? end.seenUs <= span.endUs + slackUs : isCutOff);
  const takesAll = span.type === "run" || span.type === "walk";
  const fitting = topsOf(sampled.children).filter(
    (child) => span.type === "run" || ((takesAll || couldStart(span, child)) && holds(child)),
  );
  const misfitUs = ({ startUs, end }: Child) =>
    Math.abs(startUs - span.startUs) + Math.abs(span.endUs - (end?.goneUs ?? span.endUs));
  const overlap = (a: Child, b: Child) =>
    a.startUs < (b.end?.seenUs ?? Infinity) && b.startUs < (a.end?.seenUs ?? Infinity);
  // Every provisioner's command begins with the same shell.
  const names = new Map<Child, string>();
  const namesUnder = (child: Child): string => {
    if (!names.has(child))
      names.set(
        child,
        `${child.name}(${sampled.children.filter(({ parent }) => parent === child.id).map(namesUnder)})`,
      );
    return names.get(child) as string;
  };

  const taken = new Map<string | undefined, OpenSpan>();
  for (let left = fitting, best = least(left, misfitUs); best; best = least(left, misfitUs)) {
    const child = best;
    const own = spanOf(child, span);
    const hasRivalWorkBeside = !takesAll && hasRivalWork(assembly, span, child);
    const isUnlike = (other: Child) =>
      overlap(child, other) &&
      misfitUs(other) < misfitUs(child) + NEAR_US / 2 &&
      namesUnder(other) !== namesUnder(child);
    if (!takesAll) for (const rival of left.filter(isUnlike)) rival.contested = child.contested = true;
    if (!takesAll && (child.contested || (hasRivalWorkBeside && misfitUs(child) > NEAR_US)))
      own.attributes["terraform.inferred"] = true;
    taken.set(child.id, own);
    // Those that ran beside it are for the work that ran beside this.
    const isShared = hasRivalWorkBeside || runsCommands(span) || span.type === "rpc";
    left = left.filter((other) => other !== child && !(isShared && overlap(child, other)));
  }
  if (taken.size === 0) return [];
  for (const child of sampled.children) {
    const parent = taken.get(child.parent);
    if (parent) taken.set(child.id, spanOf(child, parent));
  }
  sampled.children = sampled.children.filter(({ id }) => !taken.has(id));
  return [...taken.values()].toReversed();
}
