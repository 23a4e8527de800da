import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import { topOfCheckout } from "@tfwalk/host/context/git";
import { runContext } from "@tfwalk/host/context/run-context";
import { stateIdOf } from "@tfwalk/host/context/state-id";
import { reasonOf } from "@tfwalk/host/terminal";
import type { RunContext } from "@tfwalk/model";
import { type Start, unitName } from "./describe-start.ts";

interface Naming {
  project?: string;
  warn(line: string): void;
}

async function ofState({ state, stateHash }: Start, { resource }: RunContext): Promise<Partial<RunContext>> {
  if (state.lockless) return { stateHash, lockless: true };
  return { stateHash, stateDigest: await stateIdOf(state, String(resource["terraform.workspace"])) };
}

/**
 * For a unit that Terragrunt runs through a shim, in a copy deep inside it. The top of the checkout is the same for every
 * unit and every step of a CI job. Without one, Linux tells where Terragrunt was started.
 */
function rootOfUnits(unit: string): string {
  const [root] = [topOfCheckout(unit, process.env), `/proc/${process.ppid}/cwd`]
    .flatMap((each) => (each && existsSync(each) ? realpathSync(each) : []))
    .filter((each) => !path.relative(each, unit).startsWith(".."));
  return root ?? path.dirname(unit);
}

/** For a Terraform that is the wrapped command itself. */
export async function directContext(start: Start, { project, warn }: Naming): Promise<RunContext> {
  const { env, directory, unit } = start;
  const context = await runContext({ ...process.env, ...env }, directory, { project });
  const own: RunContext = { ...context, ...(await ofState(start, context)), supervised: true };
  if (unit === undefined) return own;
  const root = rootOfUnits(directory);
  const unitAfter = context.resource["terraform.job.id"] ? await unitsBefore(directory, root, [], warn) : undefined;
  return { ...own, unit: unitName(directory, root), unitAfter };
}

/** A job has no workspace: each of its runs has. */
export async function jobContext(project?: string): Promise<RunContext> {
  const context = await runContext(process.env, process.cwd(), { project });
  const { "terraform.workspace": _, ...resource } = context.resource;
  return { ...context, resource };
}

/** Named as their own runs will be. */
async function unitsBefore(
  directory: string,
  root: string,
  args: string[],
  warn: Naming["warn"],
): Promise<string[] | undefined> {
  // Terragrunt has been told to read some other file.
  if (
    process.env.TG_CONFIG ||
    process.env.TERRAGRUNT_CONFIG ||
    args.some((arg) => /^--?(terragrunt-)?config(=|$)/.test(arg))
  )
    return undefined;
  const { unitDependencies } = await import("@tfwalk/analysis/config/terragrunt");
  const units = await unitDependencies(directory).catch((error) =>
    warn(`cannot tell which units ${unitName(directory, root)} depends on: ${reasonOf(error)}`),
  );
  return units?.map((unit) => unitName(existsSync(unit) ? realpathSync(unit) : unit, root));
}

/** `args` are those of the job. */
export async function contextInJob(start: Start, args: string[], { project, warn }: Naming): Promise<RunContext> {
  const { env, directory, unit, pid } = start;
  const inJob = path.relative(process.cwd(), directory);
  const context = await runContext({ ...process.env, ...env }, directory, { project, inJob });
  // Of a Terraform that a script starts by its full path, nobody sees when it ends, and only its log tells of -chdir.
  if (pid === undefined) return { ...context, unit, projectAddsUnit: true };
  const unitAfter = unit ? await unitsBefore(directory, process.cwd(), args, warn) : undefined;
  return {
    ...context,
    ...(await ofState(start, context)),
    unit: unit ?? (inJob || undefined),
    unitAfter,
    supervised: true,
  };
}
