import type { ExceptionType } from "@tfwalk/model";
import type { EventOf } from "@tfwalk/tflog";
import { LIMITS } from "./limits.ts";
import type { Assembly } from "./state.ts";

export function addException(
  run: Assembly,
  type: ExceptionType,
  message: string,
  provider: string | undefined,
  timeUs: number,
): void {
  run.crashed = true;
  run.takingFrames = run.exceptions.length < LIMITS.exceptions;
  if (!run.takingFrames) return;
  const attributes = {
    "exception.type": type,
    "exception.message": message,
    ...(provider && { "terraform.provider": provider }),
  };
  run.exceptions.push({ name: "exception", timeUs, attributes });
}

export function notePanic(run: Assembly, { provider, message, t }: EventOf<"panic">): void {
  run.crashed = true;
  run.takingFrames = false;
  // A console has a provider's panic twice: in the log, and where Terraform shows it to the user.
  if (message === undefined || run.exceptions.some(({ attributes }) => attributes["exception.message"] === message))
    return;
  addException(run, provider ? "provider panic" : "core panic", message, provider, t);
}

export function noteFrame(run: Assembly, { name }: EventOf<"frame">): void {
  const attributes = run.takingFrames ? run.exceptions.at(-1)?.attributes : undefined;
  if (!attributes) return;
  const row = /\.go:\d+$/.test(name) ? `\t${name}` : name;
  const stack = attributes["exception.stacktrace"];
  attributes["exception.stacktrace"] = stack === undefined ? row : `${stack}\n${row}`.slice(0, 2000);
}

export function noteProviderExit(run: Assembly, { provider, error, t }: EventOf<"provider_exit">): void {
  // Ctrl-C reaches a provider too, which ignores it only once it has started.
  if (error === "signal: interrupt") run.interrupted = true;
  if (!provider || !error || run.interrupted) return;
  // Core itself kills a provider that is slow to leave, but only once it has no more calls for it.
  const atWork = [...run.rpcs.values()].some(
    (rpc) => rpc.provider === provider && !rpc.inferred && t - rpc.span.startUs > 250_000,
  );
  const told = run.exceptions.some(({ attributes }) => attributes["terraform.provider"] === provider);
  if (!told && (error !== "signal: killed" || atWork)) addException(run, "provider exit", error, provider, t);
}
