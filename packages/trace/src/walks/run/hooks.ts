// The hooks that Terragrunt ran on either side of the run.

import type { EventOf } from "@tfwalk/log";
import { LIMITS } from "../limits.ts";
import type { Assembly } from "../state.ts";
import type { RunFacts } from "./state.ts";

export function noteHook({ run, spans: { root } }: Assembly, { name, before, exitCode }: EventOf<"hook">): void {
  if (!before && run.lastHook?.exitCode === undefined) run.lastHook = { name, exitCode };
  const side = before ? "terraform.hooks.before" : "terraform.hooks.after";
  root.attributes[side] = [...new Set([...(root.attributes[side] ?? []), name])].slice(0, LIMITS.hooks);
}

/** A hook that no run follows lies in no pause of the job, so nothing else would tell of it. */
export function hookNotes({ lastHook, unit }: RunFacts, endsLog: boolean): string[] {
  if (lastHook?.exitCode !== undefined)
    return [`After this run, Terragrunt's hook ${lastHook.name} failed with exit code ${lastHook.exitCode}.`];
  if (!lastHook || !endsLog || unit !== undefined) return [];
  return [`The log ends after Terragrunt began the hook ${lastHook.name}, and does not say how long that took.`];
}
