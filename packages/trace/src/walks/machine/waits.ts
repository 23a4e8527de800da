// What a piece of open work is waiting for, as far as its processes show.
import { type Command, RUNS_PROGRAMS, type StuckConnection, type Wait } from "@tfwalk/model";
import { sort } from "d3-array";
import type { Assembly } from "../state.ts";
import type { Vertex } from "../vertex/state.ts";
import { commandsOf, helpersOf, type Launcher, MAX_CANDIDATES, nameUnder, runsCommands, topsOf } from "./candidates.ts";
import type { Sampled, Stretch } from "./state.ts";

interface Waiter extends Launcher {
  /** It runs one command and waits for nothing else, as `local-exec` does. */
  runsCommand?: boolean;
  /** It starts no child, as `remote-exec` does not. */
  isRemote?: boolean;
  /** Its own calls get replies, so a stuck connection that may be another's is. */
  getsReplies?: boolean;
}

/** The latest sample tells how things stand for this long. */
const FRESH_US = 2e6;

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
  const commands = found.children.map((child): Command => {
    const connection = stuckAmong(
      connections.filter((each) => each.child === child.id),
      atUs,
    );
    return { name: nameUnder(child, running), ...(connection && { connection }) };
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

function connectionAwaited(
  { connections }: Sampled,
  { provider, rivalsUs, getsReplies }: Waiter,
  atUs: number,
): Wait | undefined {
  if (getsReplies && rivalsUs.length > 0) return undefined;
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
