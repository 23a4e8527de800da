import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import { runContext } from "@tfwalk/host/context/run-context";
import { whoseRun } from "@tfwalk/model/expected";
import { estimateMarkdown, renderEstimate } from "@tfwalk/present/estimate";
import { askEstimate, estimateOf } from "@tfwalk/store/query";
import type { EstimateFlags } from "./estimate.ts";
import { readFiles } from "./report-files.ts";
import { asJson, print, terminalOptions } from "./report-output.ts";
import { isId } from "./stored-runs.ts";

async function projectHere(): Promise<{ project?: string; owner?: string }> {
  const { resource } = await runContext(process.env, process.cwd(), {
    project: process.env.TFWALK_PROJECT || undefined,
  });
  const { project, owner } = whoseRun(resource);
  return { project, owner };
}

/** Terraform writes it as a zip. A pipe is not looked into, since that would take its first bytes. */
async function isSavedPlan(file: string): Promise<boolean> {
  const isFile = await stat(file).then(
    (found) => found.isFile(),
    () => false,
  );
  return isFile && (await text(createReadStream(file, { end: 3 })).catch(() => "")) === "PK\x03\x04";
}

async function ofFile(file: string, flags: EstimateFlags): Promise<Estimate> {
  if (await isSavedPlan(file))
    throw new Error(
      `${file} is a saved plan, not its log. After "tfwalk run -- terraform plan", run "tfwalk estimate" alone`,
    );
  const plan = (await readFiles([file], flags)).findLast(({ span }) => span.attributes["terraform.command"] === "plan");
  if (!plan) throw new Error(`${file} has no plan`);
  const { project, parallelism } = flags;
  // A log does not say whose it is.
  const named = project ? { project } : plan.resource["terraform.project"] ? {} : await projectHere();
  return estimateOf(plan, flags, { ...named, parallelism });
}

export async function findEstimate(name: string | undefined, flags: EstimateFlags): Promise<Estimate> {
  const { project, parallelism } = flags;
  if (name && !isId(name)) return ofFile(name, flags);
  if (name && name !== "latest") return askEstimate({ plan: name, parallelism }, flags);
  if (project) return askEstimate({ project, parallelism }, flags, { mayBeLocal: false });
  return askEstimate({ ...(await projectHere()), parallelism }, flags).catch(async (error) => {
    // A log that `tfwalk trace` has read does not say whose it is.
    const latest = error.status === 404 && (await askEstimate({ parallelism }, flags).catch(() => undefined));
    if (latest && latest.project === undefined) return latest;
    throw error;
  });
}

export async function estimate(name: string | undefined, flags: EstimateFlags): Promise<void> {
  const answer = await findEstimate(name, flags);
  const { json, markdown } = flags;
  await print(json ? asJson(answer) : markdown ? estimateMarkdown(answer) : renderEstimate(answer, terminalOptions()));
}
