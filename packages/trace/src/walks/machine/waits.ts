// What a piece of open work is waiting for, as far as its processes show.
import { type Command, isShell, RUNS_PROGRAMS, type StuckConnection, type Wait } from "@tfwalk/model";
import { sort } from "d3-array";
import type { Assembly } from "../state.ts";
import type { Vertex } from "../vertex/state.ts";
import { runsCommands, START_SLACK_US, topsOf } from "./children.ts";
import type { Child, Sampled, Stretch } from "./state.ts";

interface Waiter {
  /** With none, it is Terraform's own work. */
  provider?: string;
  /** It runs one command and waits for nothing else, as `local-exec` does. */
  runsCommand?: boolean;
  /** It starts no child, as `remote-exec` does not. */
  isRemote?: boolean;
  startUs: number;
  /** The starts of the other open work of its kind, which may be the one that waits. */
  rivalsUs: number[];
}

/** Of two children that began this close together, either may be the work's. */
const TOGETHER_US = 250_000;
/** Work that has shown no command after this long has one that cannot be read, or none. */
const LAUNCH_US = 2e6;
/** The latest sample tells how things stand for this long. */
const FRESH_US = 2e6;
const MAX_CANDIDATES = 10;

function vertexAsWaiter({ step, uses, provider, windows, enteredUs }: Vertex): Omit<Waiter, "rivalsUs"> | undefined {
  if (step && runsCommands(step)) return { runsCommand: true, startUs: step.startUs };
  if (step?.attributes["terraform.step"] === "provisioner") return { isRemote: true, startUs: step.startUs };
  const type = (uses ?? provider)?.type;
  const startUs = windows.at(-1)?.startUs ?? enteredUs;
  return type ? { provider: type, runsCommand: type === RUNS_PROGRAMS, startUs } : undefined;
}

export function waiterOf({ walk, step, backend, providers }: Assembly, spanId: string): Waiter | undefined {
  const working = [...(walk?.vertices.working ?? [])];
  const startsOf = (vertices: Vertex[], like: Partial<Waiter>) =>
    vertices
      .map(vertexAsWaiter)
      .flatMap((other) =>
        other && other.provider === like.provider && other.isRemote === like.isRemote ? other.startUs : [],
      );
  const vertex = working.find(({ span }) => span.id === spanId);
  const waiter = vertex && vertexAsWaiter(vertex);
  if (waiter)
    return {
      ...waiter,
      rivalsUs: startsOf(
        working.filter((other) => other !== vertex),
        waiter,
      ),
    };
  const init = providers.inits.find(({ span }) => span.id === spanId);
  if (init?.provider) {
    const { provider } = init;
    const inits = providers.inits.filter(
      (other) => other !== init && other.provider === provider && other.endedUs === undefined,
    );
    const resources = working.filter(({ kind }) => kind === "resource");
    const rivalsUs = [...inits.map(({ span }) => span.startUs), ...startsOf(resources, { provider })];
    return { provider, startUs: init.span.startUs, rivalsUs };
  }
  const own = [step?.span, backend.save?.span, backend.request?.span].find((span) => span?.id === spanId);
  return own && { startUs: own.startUs, rivalsUs: [] };
}

interface Candidates {
  children: Child[];
  /** It may be none of them. */
  inferred: boolean;
}

/** Each piece of work starts one command. So once as many have begun as there is work, they are that work's, in some order. */
function commandsOf({ startUs, rivalsUs }: Waiter, tops: Child[]): Candidates {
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
function helpersOf({ provider, startUs, rivalsUs }: Waiter, tops: Child[]): Candidates {
  const isShared = rivalsUs.length > 0;
  const gapUs = (child: Child) => Math.abs(child.startUs - startUs);
  const possible = tops.filter((child) => child.startUs >= startUs - START_SLACK_US || (provider && isShared));
  const nearestUs = Math.min(...possible.map(gapUs));
  return {
    children: possible.filter((child) => gapUs(child) < nearestUs + TOGETHER_US),
    inferred: isShared && nearestUs > TOGETHER_US * 2,
  };
}

function stuckAmong(stretches: Stretch[], atUs: number): StuckConnection | undefined {
  const open = stretches.filter((each) => each.sinceUs <= atUs && (each.atUs ?? atUs) >= atUs);
  for (const on of ["connecting", "unanswered"] as const) {
    const stretch = open.find(({ state }) => state === on);
    if (stretch) return { on, address: stretch.address, port: stretch.port };
  }
  return undefined;
}

function childAwaited({ children, connections }: Sampled, waiter: Waiter, atUs: number): Wait | undefined {
  const running = children.filter(
    (child) => child.provider === waiter.provider && child.startUs <= atUs && (child.end?.goneUs ?? atUs) >= atUs,
  );
  const found = (waiter.runsCommand ? commandsOf : helpersOf)(waiter, topsOf(running));
  const named = (child: Child): string => {
    const [only, ...others] = running.filter(({ parent }) => parent === child.id);
    return only && others.length === 0 && isShell(child.name) ? named(only) : child.name;
  };
  const commands = found.children.map((child): Command => {
    const connection = stuckAmong(
      connections.filter((each) => each.child === child.id),
      atUs,
    );
    return { name: named(child), ...(connection && { connection }) };
  });
  const unlike = new Map(commands.map((command) => [JSON.stringify(command), command]));
  const candidates = sort(
    unlike.values(),
    ({ connection }) => !connection,
    ({ name }) => name,
  );
  const [only] = candidates;
  const inferred = found.inferred || candidates.length > MAX_CANDIDATES || undefined;
  if (candidates.length > 1) return { on: "processes", candidates: candidates.slice(0, MAX_CANDIDATES), inferred };
  return only && { on: "process", ...only, inferred };
}

function connectionAwaited({ connections }: Sampled, { provider, rivalsUs }: Waiter, atUs: number): Wait | undefined {
  const stuck = stuckAmong(
    connections.filter((each) => each.provider === provider && each.child === undefined),
    atUs,
  );
  return stuck && { ...stuck, inferred: rivalsUs.length > 0 || undefined };
}

function processorAwaited({ points }: Sampled, atUs: number): Wait | undefined {
  const point = points.findLast(({ atUs: endUs, durationMs }) => endUs - durationMs * 1000 <= atUs);
  const isBound = point && atUs - point.atUs <= FRESH_US && point.boundMs > point.durationMs / 2;
  return isBound ? { on: "processor", name: point.name } : undefined;
}

/** `atUs` may be a while ago, so that an alert reads the same whenever it is worked out. */
export function waitOf({ sampled }: Assembly, waiter: Waiter, atUs: number): Wait | undefined {
  if (!sampled) return undefined;
  const connection = waiter.runsCommand ? undefined : connectionAwaited(sampled, waiter, atUs);
  const child = waiter.isRemote ? undefined : childAwaited(sampled, waiter, atUs);
  return connection?.on === "connecting" ? connection : (child ?? connection ?? processorAwaited(sampled, atUs));
}
