// Which children a piece of work may have started. Neither a process nor the log says, so it goes by when they began.
import { isLauncher } from "@tfwalk/model";
import { sort } from "d3-array";
import type { OpenSpan } from "../run/state.ts";
import type { Child } from "./state.ts";

/** The kernel gives a start to the hundredth of a second, and a provider's stamps are taken by another clock reading. */
export const START_SLACK_US = 50_000;
/** Of two children that began this close together, either may be the work's. */
export const TOGETHER_US = 250_000;
/** Work that has shown no command after this long has one that cannot be read, or none. */
const LAUNCH_US = 2e6;
export const MAX_CANDIDATES = 10;

export interface Launcher {
  /** With none, it is Terraform's own work. */
  provider?: string;
  startUs: number;
  /** The starts of the other open work of its kind. */
  rivalsUs: number[];
}

export const runsCommands = ({ name }: OpenSpan): boolean =>
  name === "provisioner local-exec" || name === "EvalApplyProvisioners";

export const topsOf = (children: Child[]): Child[] => {
  const ids = new Set(children.map(({ id }) => id));
  return children.filter(({ parent }) => parent === undefined || !ids.has(parent));
};

/** Every provisioner's command begins with the same shell, so a launcher is known by the one thing that it runs. */
export function nameUnder(child: Child, all: Child[]): string {
  const [only, ...others] = isLauncher(child.name) ? all.filter(({ parent }) => parent === child.id) : [];
  return only && others.length === 0 ? nameUnder(only, all) : child.name;
}

interface Candidates {
  children: Child[];
  /** It may be none of them. */
  inferred: boolean;
}

/** Each piece of work starts one command. So once as many have begun as there is work, they are that work's, in some order. */
export function commandsOf({ startUs, rivalsUs }: Launcher, tops: Child[]): Candidates {
  const fromUs = startUs - START_SLACK_US;
  const starts: { atUs: number; child?: Child }[] = [
    ...[startUs, ...rivalsUs].map((workUs) => ({ atUs: workUs - START_SLACK_US })),
    ...tops.map((child) => ({ atUs: child.startUs, child })),
  ];
  const children: Child[] = [];
  let [unmatched, lastUs] = [0, Number.NEGATIVE_INFINITY];
  for (const { atUs, child } of sort(starts, (each) => each.atUs)) {
    const gapUs = atUs - lastUs;
    if (child ? unmatched <= 0 && gapUs > TOGETHER_US : unmatched <= 0 || gapUs > LAUNCH_US) {
      if (atUs > fromUs) break;
      unmatched = 0;
    }
    [unmatched, lastUs] = [unmatched + (child ? -1 : 1), atUs];
    if (child && atUs >= fromUs) children.push(child);
  }
  return { children, inferred: unmatched > 0 };
}

/** Those that began nearest to the work. A provider's helper that began earlier may hold up all its work. */
export function helpersOf({ provider, startUs, rivalsUs }: Launcher, tops: Child[]): Candidates {
  const isShared = rivalsUs.length > 0;
  const gapUs = (child: Child) => Math.abs(child.startUs - startUs);
  const possible = tops.filter((child) => child.startUs >= startUs - START_SLACK_US || (provider && isShared));
  const nearestUs = Math.min(...possible.map(gapUs));
  return {
    children: possible.filter((child) => gapUs(child) < nearestUs + TOGETHER_US),
    inferred: isShared && nearestUs > TOGETHER_US * 2,
  };
}
