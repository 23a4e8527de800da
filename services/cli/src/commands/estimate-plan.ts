import { runContext } from "@tfwalk/host/context/run-context";
import { estimateMarkdown, renderEstimate } from "@tfwalk/present/estimate";
import { ask, ESTIMATE } from "@tfwalk/store/query";
import type { EstimateFlags } from "./estimate.ts";
import { asJson, print, terminalOptions } from "./report-output.ts";

async function projectHere(): Promise<string | undefined> {
  const { resource } = await runContext(process.env, process.cwd());
  return resource["terraform.project"]?.toString();
}

export async function estimate(plan: string | undefined, flags: EstimateFlags): Promise<void> {
  const { json, markdown, parallelism } = flags;
  const project = plan ? undefined : (flags.project ?? (await projectHere()));
  const answer = await ask(ESTIMATE, { plan, project, parallelism }, flags);
  await print(json ? asJson(answer) : markdown ? estimateMarkdown(answer) : renderEstimate(answer, terminalOptions()));
}
