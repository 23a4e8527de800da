// The kernel killed a provider, a child or Terraform itself for want of memory.

import { lostProvider, wasKilled } from "@tfwalk/log/vocabulary";
import { isAtMemoryKill } from "@tfwalk/model";
import { greatest } from "d3-array";
import { memoryKillsOf, usageOf } from "../measure/usage.ts";
import { isRunning } from "../run/run-tree.ts";
import { addressOf, textOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { failureMatch, triage } from "./shared/failure.ts";
import { namesOf } from "./shared/names.ts";

export const memory = defineRule({
  id: "memory",
  kind: "crash",
  find(evidence) {
    const { run } = evidence;
    const [usage, killsUs] = [usageOf(run), memoryKillsOf(run)];
    if (!usage || killsUs.length === 0) return [];
    const isAtKill = (timeUs: number) => isAtMemoryKill(killsUs, timeUs);
    const { panic, victims, failed, stuck } = triage(evidence);
    const died = panic && wasKilled(textOf(panic, "exception.message")) && isAtKill(panic.timeUs) ? panic : undefined;
    // Under a script, Terraform's exit is not known, and its log just stops.
    const justStops = textOf(run.span, "terraform.result") === "incomplete" && !isRunning(run);
    const wasCutOff = run.span.error?.startsWith("killed by") ? run.span.error.endsWith("SIGKILL") : justStops;
    const wasTerraform = !died && wasCutOff && isAtKill(run.span.endUs);
    const ended = died ? victims : wasTerraform ? stuck : failed.filter(({ endUs }) => isAtKill(endUs));
    if (!died && !wasTerraform && ended.length === 0) return [];
    const lost = died ?? ended.find(({ error }) => lostProvider(error));
    const provider = lost && textOf(lost, "terraform.provider");
    const largest = greatest(usage.processes, (each) => each.peakMemoryBytes);
    const facts = {
      killed: wasTerraform ? "terraform" : provider ? "provider" : "unknown",
      provider,
      victims: namesOf(ended.map(addressOf)),
      largest: largest?.name,
      peakPrivateBytes: usage.peakPrivateBytes,
      memoryLimitBytes: usage.memoryLimitBytes,
    } as const;
    return [
      { ...failureMatch(evidence, ended[0] ?? run.span, facts), advice: { id: "add_memory" as const, savingMs: 0 } },
    ];
  },
});
