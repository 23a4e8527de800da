import type { EventOf } from "@tfwalk/log";
import { isSourcePosition, lostProvider, wasInterrupted, wasKilled } from "@tfwalk/log/vocabulary";
import type { ExceptionType } from "@tfwalk/model";
import { LIMITS } from "../limits.ts";
import { findNewest } from "../queue.ts";
import type { Assembly } from "../state.ts";
import type { Vertex } from "../vertex/state.ts";

const LONG_CALL_US = 250_000;

export function addException(
  assembly: Assembly,
  type: ExceptionType,
  message: string,
  provider: string | undefined,
  timeUs: number,
): void {
  assembly.run.crashed = true;
  assembly.run.takingFrames = assembly.run.exceptions.length < LIMITS.exceptions;
  if (!assembly.run.takingFrames) return;
  const attributes = {
    "exception.type": type,
    "exception.message": message,
    ...(provider && { "terraform.provider": provider }),
  };
  assembly.run.exceptions.push({ name: "exception", timeUs, attributes });
}

export function notePanic(assembly: Assembly, { provider, message, t }: EventOf<"panic">): void {
  assembly.run.crashed = true;
  assembly.run.takingFrames = false;
  // A console has a provider's panic twice: in the log, and where Terraform shows it to the user.
  if (
    message === undefined ||
    assembly.run.exceptions.some(({ attributes }) => attributes["exception.message"] === message)
  )
    return;
  addException(assembly, provider ? "provider panic" : "core panic", message, provider, t);
}

export function noteFrame(assembly: Assembly, { name }: EventOf<"frame">): void {
  const attributes = assembly.run.takingFrames ? assembly.run.exceptions.at(-1)?.attributes : undefined;
  if (!attributes) return;
  const row = isSourcePosition(name) ? `\t${name}` : name;
  const stack = attributes["exception.stacktrace"];
  attributes["exception.stacktrace"] = stack === undefined ? row : `${stack}\n${row}`.slice(0, 2000);
}

/** Core itself kills a provider that is slow to leave, but only once it has no more calls for it. */
function wasAtWork({ providers, walk, run }: Assembly, provider: string, t: number): boolean {
  const calls = [...providers.rpcs.values()].filter((rpc) => rpc.provider === provider && !rpc.inferred);
  if (calls.some((rpc) => t - rpc.span.startUs > LONG_CALL_US)) return true;
  // The walk that it failed may be over before its exit is logged.
  if (!walk) return !run.crashed && lostProvider(run.failure);
  if (!walk.vertices.hasEndLines) return false;
  // A provider may log no calls. Its resource's error comes just before the exit, or just after.
  const isOwn = (vertex: Vertex) => vertex.kind === "resource" && vertex.uses?.type === provider;
  const lostIt = (vertex: Vertex) => isOwn(vertex) && lostProvider(vertex.span.error);
  const isOnlyProcess = walk.processes.get(provider)?.live === 1;
  const waits = (vertex: Vertex) => isOnlyProcess && isOwn(vertex) && t - vertex.enteredUs > LONG_CALL_US;
  return (
    [...walk.vertices.working].some((vertex) => lostIt(vertex) || waits(vertex)) ||
    findNewest(walk.vertices.settling, lostIt, 100) !== undefined
  );
}

export function noteProviderExit(assembly: Assembly, { provider, error, t }: EventOf<"provider_exit">): void {
  // Ctrl-C reaches a provider too, which ignores it only once it has started.
  if (wasInterrupted(error)) assembly.run.interrupted = true;
  if (!provider || !error || assembly.run.interrupted) return;
  const told = assembly.run.exceptions.some(({ attributes }) => attributes["terraform.provider"] === provider);
  if (!told && (!wasKilled(error) || wasAtWork(assembly, provider, t)))
    addException(assembly, "provider exit", error, provider, t);
}
