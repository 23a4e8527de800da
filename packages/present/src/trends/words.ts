// What trends and baselines both say.
import type { VersionChange } from "@tfwalk/analysis/diff/diff-types";
import { printable } from "@tfwalk/analysis/run/span-tree";
import type { Machine, PastRun, Work } from "@tfwalk/analysis/trends";
import { counted, duration } from "@tfwalk/model/phrase";
import { bytes } from "../bytes.ts";

export const NO_PROJECT =
  "These runs have no project, so they may be of different configurations. --project names one.";

export function branchName({ branch, pullRequest }: Pick<PastRun, "branch" | "pullRequest">): string | undefined {
  return pullRequest ? `pull request ${printable(pullRequest)}` : branch && `branch ${printable(branch)}`;
}

export function machineEvidence({ factor, measured }: Machine): string {
  if (!measured)
    return `Terraform's own small tasks, such as starting and building graphs, took about ${factor.toFixed(1)} times as long`;
  const { before, after, signs } = measured;
  const cores = ({ quota, cores }: typeof before) => `${quota ? "a quota of " : ""}${counted(cores, "core")}`;
  const times = (figure: "boundMs" | "starvedMs" | "cpuMs", what = "") =>
    `${duration(after[figure] ?? 0)}${what}, against ${duration(before[figure] ?? 0)}`;
  const clauses = {
    cores: `Terraform had ${cores(after)}, against ${cores(before)}, and was limited by the processor for ${times("boundMs")}`,
    starvedMs: `Terraform waited for a free core for ${times("starvedMs")}`,
    cpuMs: `the same work took ${times("cpuMs", " of processor time")}`,
  };
  return signs
    .filter((sign) => sign !== "starvedMs" || !signs.includes("cores"))
    .map((sign) => clauses[sign])
    .join("; ");
}

/** Of the later side. */
export const machineSentence = (machine: Machine): string =>
  `The machine was ${machine.measured ? "" : "likely "}${machine.effectMs > 0 ? "slower or busier" : "faster or idler"}: ${machineEvidence(machine)}.`;

export function memoryClause({ name, before, after, memory }: VersionChange): string | undefined {
  return (
    memory &&
    printable(
      `${name} went from ${before} to ${after}, and its peak memory from ${bytes(memory.beforeBytes)} to ${bytes(memory.afterBytes)}`,
    )
  );
}

export function workSentence({ before, after, explains }: Work): string {
  const grew = `The work ${after > before ? "grew" : "shrank"}, from ${before.toLocaleString("en")} to ${counted(after, "resource")}`;
  return explains ? `${grew}, which likely accounts for most of it.` : `${grew}.`;
}
