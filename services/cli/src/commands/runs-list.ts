import { tellUser } from "@tfwalk/host/terminal";
import { renderRuns } from "@tfwalk/present/runs";
import { ask } from "@tfwalk/store/query/ask";
import { RUNS } from "@tfwalk/store/query/runs";
import { asJson, print, terminalOptions } from "./report-output.ts";
import type { RunsFlags } from "./runs.ts";

export async function listRuns({ json, all, state, server, ...given }: RunsFlags): Promise<void> {
  const list = await ask(RUNS, json || all ? given : { ...given, brief: true }, { state, server });
  if (json) return print(asJson(list));
  if (list.runs.length > 0 || list.jobs?.length || list.errands || list.next)
    return print(renderRuns(list, terminalOptions()));
  const filtered = Object.keys(given).some((name) => name !== "limit");
  tellUser(filtered ? "no stored run matches" : "no run is stored yet. Make one: tfwalk run -- terraform plan");
}
