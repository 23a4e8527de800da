// What a piece of open work is waiting for, as far as its processes show.
import { isShell, type Wait } from "@tfwalk/model";
import { least } from "d3-array";
import type { Assembly } from "../state.ts";
import type { Vertex } from "../vertex/state.ts";
import { runsCommands, START_SLACK_US, topsOf } from "./children.ts";
import type { Child, Sampled } from "./state.ts";

/** Its provider's, or with none Terraform's own. */
interface Waiter {
  provider?: string;
  startUs: number;
  /** Other work that is open may be the one that waits. */
  shared: boolean;
}

/** Of two children that began this close together, either may be the work's. */
const TOGETHER_US = 250_000;
/** The latest sample tells how things stand for this long. */
const FRESH_US = 2e6;

export function waiterOf({ walk, step, backend, providers }: Assembly, spanId: string): Waiter | undefined {
  const working = [...(walk?.vertices.working ?? [])];
  const provisions = ({ step }: Vertex) =>
    step?.attributes["terraform.step"] === "provisioner" || (step && runsCommands(step));
  const providerOf = (vertex: Vertex) => (provisions(vertex) ? undefined : (vertex.uses ?? vertex.provider)?.type);
  const vertex = working.find(({ span }) => span.id === spanId);
  if (vertex && (provisions(vertex) || providerOf(vertex))) {
    const provider = providerOf(vertex);
    const shared = working.some(
      (other) => other !== vertex && (provider ? providerOf(other) === provider : provisions(other)),
    );
    return {
      provider,
      shared,
      startUs: (provisions(vertex) && vertex.step?.startUs) || (vertex.windows.at(-1)?.startUs ?? vertex.enteredUs),
    };
  }
  const init = providers.inits.find(({ span }) => span.id === spanId);
  if (init?.provider) {
    const { provider } = init;
    const shared =
      providers.inits.some((other) => other !== init && other.provider === provider && other.endedUs === undefined) ||
      working.some((other) => other.kind === "resource" && providerOf(other) === provider);
    return { provider, startUs: init.span.startUs, shared };
  }
  const own = [step?.span, backend.save?.span, backend.request?.span].find((span) => span?.id === spanId);
  return own && { startUs: own.startUs, shared: false };
}

function childAwaited({ children }: Sampled, { provider, startUs, shared }: Waiter, atUs: number): Wait | undefined {
  const running = children.filter(
    (child) => child.provider === provider && child.startUs <= atUs && (child.end?.goneUs ?? atUs) >= atUs,
  );
  const tops = topsOf(running);
  const gapUs = (child: Child) => Math.abs(child.startUs - startUs);
  // A provider's helper that began earlier may hold up all its work. Another provisioner's command does not.
  const nearest = least(
    tops.filter((child) => child.startUs >= startUs - START_SLACK_US || (provider && shared)),
    gapUs,
  );
  if (!nearest) return undefined;
  const named = (child: Child): string => {
    const [only, ...others] = running.filter(({ parent }) => parent === child.id);
    return only && others.length === 0 && isShell(child.name) ? named(only) : child.name;
  };
  const name = named(nearest);
  const isOpen = tops.some((other) => named(other) !== name && gapUs(other) < gapUs(nearest) + TOGETHER_US);
  return { on: "process", name, inferred: isOpen || (shared && gapUs(nearest) > TOGETHER_US * 2) || undefined };
}

function connectionAwaited({ connections }: Sampled, { provider, shared }: Waiter, atUs: number): Wait | undefined {
  const open = connections.filter(
    (each) => each.provider === provider && each.sinceUs <= atUs && (each.atUs ?? atUs) >= atUs,
  );
  for (const on of ["connecting", "unanswered"] as const) {
    const stretch = open.find(({ state }) => state === on);
    if (stretch) return { on, address: stretch.address, port: stretch.port, inferred: shared || undefined };
  }
  return undefined;
}

function processorAwaited({ points }: Sampled, atUs: number): Wait | undefined {
  const point = points.findLast(({ atUs: endUs, durationMs }) => endUs - durationMs * 1000 <= atUs);
  const isBound = point && atUs - point.atUs <= FRESH_US && point.boundMs > point.durationMs / 2;
  return isBound ? { on: "processor", name: point.name } : undefined;
}

/** `atUs` may be a while ago, so that an alert reads the same whenever it is worked out. */
export function waitOf({ sampled }: Assembly, waiter: Waiter, atUs: number): Wait | undefined {
  if (!sampled) return undefined;
  const connection = connectionAwaited(sampled, waiter, atUs);
  const child = childAwaited(sampled, waiter, atUs);
  return connection?.on === "connecting" ? connection : (child ?? connection ?? processorAwaited(sampled, atUs));
}
