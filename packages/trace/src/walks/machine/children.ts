// Which work a child process belongs to. Spans become final in the order of their ends, so the first that could have
// started a child, and that lasted until the child was gone, is the one that fits it best.
import { alternatives, RUNS_PROGRAMS } from "@tfwalk/model";
import { least, sort } from "d3-array";
import { timingOf } from "../run/clock.ts";
import type { OpenSpan } from "../run/state.ts";
import type { Assembly } from "../state.ts";
import {
  commandsOf,
  MAX_CANDIDATES,
  nameUnder,
  runsCommands,
  START_SLACK_US,
  TOGETHER_US,
  topsOf,
} from "./candidates.ts";
import type { Child } from "./state.ts";

/** A child that began and ended this near to its work's own ends fills it. */
const NEAR_US = 500_000;

const providerOf = ({ type, attributes, parent }: OpenSpan): string | undefined =>
  type === "provider_phase" ? parent?.attributes["terraform.provider"] : attributes["terraform.provider"];

function couldStart(span: OpenSpan, { provider }: Child): boolean {
  if (span.type === "step") return !provider && (span.parent?.type !== "vertex" || runsCommands(span));
  return span.type !== "http" && provider !== undefined && provider === providerOf(span);
}

/** When the other open work began that could have started a child of this provider, or of none. */
function rivalsOf({ providers, walk }: Assembly, span: OpenSpan, provider: string | undefined): number[] {
  const { rpcs, endedRpcs } = providers;
  const working = [...(walk?.vertices.working ?? [])];
  if (provider === undefined)
    return working.flatMap(({ step }) =>
      runsCommands(span) && step && step !== span && runsCommands(step) ? step.startUs : [],
    );
  return span.type === "vertex"
    ? working.filter(({ uses }) => uses?.type === provider).map(({ enteredUs }) => enteredUs)
    : [...rpcs.values(), ...endedRpcs.items.slice(endedRpcs.head)]
        .filter((rpc) => rpc.provider === provider && rpc.span !== span && !rpc.held)
        .map((rpc) => rpc.span.startUs);
}

/** Of work that runs one command, those that began in its turn. */
function inItsTurn(assembly: Assembly, span: OpenSpan, tops: Child[]): Child[] {
  const provider = span.type === "step" ? undefined : providerOf(span);
  if (!runsCommands(span) && !(span.type === "rpc" && provider === RUNS_PROGRAMS)) return [];
  const launcher = { startUs: span.startUs, rivalsUs: rivalsOf(assembly, span, provider) };
  return commandsOf(
    launcher,
    tops.filter((child) => child.provider === provider),
  ).children;
}

function spanOf(child: Child, parent: OpenSpan): OpenSpan {
  const within = (timeUs: number) => Math.min(parent.endUs, Math.max(parent.startUs, timeUs));
  // One that outlives work which has ended, as an orphan does for a moment, is no sign that the run was cut off.
  const isCutOff = !child.end && parent.attributes["terraform.outcome"] === "unfinished";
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
      "terraform.process.id": child.id,
      ...(child.provider && { "terraform.provider": child.provider }),
      ...(child.end && { "terraform.usage.cpu_ms": child.end.cpuMs }),
      ...(isCutOff && { "terraform.outcome": "unfinished" }),
    },
  };
}

const overlap = (a: Child, b: Child): boolean =>
  a.startUs < (b.end?.seenUs ?? Infinity) && b.startUs < (a.end?.seenUs ?? Infinity);

/** The spans of the children that belong to a span which is about to be sent, each before its parent. */
export function takeChildren(assembly: Assembly, span: OpenSpan): OpenSpan[] {
  const { sampled, run } = assembly;
  if (!sampled || sampled.children.length === 0 || span.type === "process") return [];
  const { children } = sampled;
  const slackUs = Math.max(START_SLACK_US, timingOf(assembly).endSlackUs);
  const isCutOff = run.ended && span.attributes["terraform.outcome"] === "unfinished";
  const holds = ({ startUs, end }: Child) =>
    startUs >= span.startUs - slackUs && startUs <= span.endUs && (end ? end.seenUs <= span.endUs + slackUs : isCutOff);
  const takesAll = span.type === "run" || span.type === "walk";
  const tops = topsOf(children);
  const fitting = tops.filter(
    (child) => span.type === "run" || ((takesAll || couldStart(span, child)) && holds(child)),
  );
  if (fitting.length === 0) return [];
  // Within a turn, which began first says nothing: a busy machine may be slow to launch either.
  const turn = new Set(inItsTurn(assembly, span, tops));
  const misfitUs = (child: Child) =>
    (turn.has(child) ? 0 : Math.abs(child.startUs - span.startUs) + (turn.size > 0 ? TOGETHER_US : 0)) +
    Math.abs(span.endUs - (child.end?.goneUs ?? span.endUs));
  const treeOf = (child: Child): string =>
    `${child.name}(${children.filter(({ parent }) => parent === child.id).map(treeOf)})`;

  const taken = new Map<string | undefined, OpenSpan>();
  const undecided = new Set<string | undefined>();
  for (let left = fitting, best = least(left, misfitUs); best; best = least(left, misfitUs)) {
    const child = best;
    const own = spanOf(child, span);
    taken.set(child.id, own);
    left = left.filter((other) => other !== child);
    if (takesAll) continue;
    const hasRivalWork = rivalsOf(assembly, span, child.provider).some((us) => us <= child.startUs + START_SLACK_US);
    // Those that ran beside it are for the work that ran beside this.
    const isShared = hasRivalWork || runsCommands(span) || span.type === "rpc";
    const beside = isShared ? left.filter((other) => overlap(child, other)) : [];
    left = left.filter((other) => !beside.includes(other));
    const tied = [child, ...beside.filter((other) => misfitUs(other) < misfitUs(child) + TOGETHER_US)];
    if (new Set(tied.map(treeOf)).size > 1) {
      const names = sort(new Set(tied.flatMap((each) => each.candidates ?? nameUnder(each, children))));
      for (const each of tied) each.candidates = names;
    }
    if (child.candidates || (hasRivalWork && misfitUs(child) > NEAR_US)) own.attributes["terraform.inferred"] = true;
    if (child.candidates && child.candidates.length > 1) {
      undecided.add(child.id);
      own.name = alternatives(child.candidates);
      own.attributes["terraform.process.candidates"] = child.candidates.slice(0, MAX_CANDIDATES);
      delete own.attributes["process.executable.name"];
      delete own.attributes["terraform.usage.cpu_ms"];
    }
  }
  for (const child of children) {
    const parent = taken.get(child.parent);
    if (undecided.has(child.parent)) undecided.add(child.id);
    else if (parent) taken.set(child.id, spanOf(child, parent));
  }
  sampled.children = children.filter(({ id }) => !taken.has(id) && !undecided.has(id));
  return [...taken.values()].toReversed();
}
