import path from "node:path";
import { runContext } from "@tfwalk/context";
import type { RunContext } from "@tfwalk/model";
import type { Start } from "./describe-start.ts";

/** For a Terraform that is the wrapped command itself. */
export async function directContext({ env, directory, unit }: Start, project?: string): Promise<RunContext> {
  return { ...(await runContext({ ...process.env, ...env }, directory, { project })), unit, supervised: true };
}

/** A job has no workspace: each of its runs has. */
export async function jobContext(project?: string): Promise<RunContext> {
  const context = await runContext(process.env, process.cwd(), { project });
  const { "terraform.workspace": _, ...resource } = context.resource;
  return { ...context, resource };
}

export async function contextInJob({ env, directory, unit, pid }: Start, project?: string): Promise<RunContext> {
  const inJob = path.relative(process.cwd(), directory);
  const context = await runContext({ ...process.env, ...env }, directory, { project, inJob });
  // Of a Terraform that a script starts by its full path, nobody sees when it ends, and only its log tells of -chdir.
  if (pid === undefined) return { ...context, unit, projectAddsUnit: true };
  return { ...context, unit: unit ?? (inJob || undefined), supervised: true };
}
