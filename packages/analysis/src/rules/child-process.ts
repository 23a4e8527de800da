// A program that Terraform or a provider started and waited for: a credential helper, a script, `git`.

import { isShell, RUNS_PROGRAMS } from "@tfwalk/model";
import { greatest, groups, sum } from "d3-array";
import { samplesOf, sumWithin } from "../measure/usage.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { addressOf, isInferred, isResource, numberOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { advise, defineRule, type Evidence } from "./rule.ts";
import { activityIn } from "./shared/activity.ts";
import { candidatesOf, commandOf, costOf, heldDuring, holdOf, workOfProcess, workOver } from "./shared/held-up.ts";
import { namesOf, percentOf } from "./shared/names.ts";
import { connectionOfChild } from "./shared/waited-for.ts";

/** Where more resources than this each run it for themselves, it is how they are scheduled that matters first. */
const FEW = 3;

function match(evidence: Evidence, processes: TreeSpan[], hasOwn: Set<TreeSpan | undefined>) {
  const { run } = evidence;
  const longest = greatest(processes, lengthOf) as TreeSpan;
  const provider = textOf(longest, "terraform.provider");
  const own = processes.map((process) => holdOf(workOver(process) as TreeSpan, process));
  const mayWait =
    provider && provider !== RUNS_PROGRAMS ? workOfProcess(run, provider).filter((work) => !hasOwn.has(work)) : [];
  // Those that were released with it, and not those that merely ran beside it.
  const others = processes.slice(0, FEW * 4).flatMap((process) =>
    heldDuring(mayWait, process)
      .filter(
        ({ endUs }) =>
          endUs >= process.endUs - lengthOf(process) / 10 && endUs <= process.endUs + lengthOf(process) / 2,
      )
      .map((work) => holdOf(work, process)),
  );
  const { stakeMs, gainMs, filled, longest: span = longest } = costOf(evidence, [...own, ...others]);
  const held = new Set([...own, ...others].map(({ work }) => work));
  const isCause = others.length > 0 || new Set(own.map(({ work }) => addressOf(work))).size <= FEW;
  const { name } = commandOf(longest);
  const candidates = candidatesOf(longest);
  const ended = processes.filter((process) => numberOf(process, "terraform.usage.cpu_ms") !== undefined);
  // Then little processor time does not show that it was idle.
  const wasStarved = sumWithin(samplesOf(run), longest, "waitedUs") >= lengthOf(longest) / 2;
  const isHelper = provider !== undefined && provider !== RUNS_PROGRAMS && (others.length > 0 || !isResource(span));
  return {
    facts: {
      name,
      /** Each ran one of these, and nothing shows which. */
      candidates: candidates && namesOf(candidates),
      provider,
      isHelper,
      activity: activityIn(run, span),
      held: namesOf(new Set([...held].filter(isResource).map(addressOf))),
      times: processes.length,
      longestMs: toMs(lengthOf(longest)),
      cpuPercent:
        ended.length > 0 && !wasStarved
          ? percentOf(
              sum(ended, (each) => numberOf(each, "terraform.usage.cpu_ms")),
              toMs(sum(ended, lengthOf)),
            )
          : undefined,
      inferred: others.length > 0 || (processes.every(isInferred) && !candidates),
      waitedFor: connectionOfChild(run, longest),
      gainMs: gainMs < stakeMs * 0.7 ? gainMs : undefined,
    },
    // Its kind is what the log alone would give.
    kind: isResource(span) && others.length === 0 && isCause ? ("slow_resource" as const) : undefined,
    stakeMs,
    gainMs,
    advice: advise("speed_up_command", gainMs, name),
    estimated: evidence.estimated,
    span,
    members: isCause ? filled : undefined,
    affected: isCause ? new Set([...held].flatMap((work) => [work, ...work.children])) : undefined,
  };
}

export const childProcess = defineRule({
  id: "child_process",
  kind: "child_process",
  symptomOf: [
    "depends_on",
    "repeated_read",
    "queueing",
    "limited_concurrency",
    "connecting",
    "forced_replacement",
    "deferred_read",
  ],
  find(evidence) {
    const processes = evidence.run
      .ofType("process")
      .filter((span) => span.parent?.type !== "process" && workOver(span));
    const hasOwn = new Set(processes.map(workOver));
    return groups(processes, (span) => `${textOf(span, "terraform.provider")} ${commandOf(span).name}`)
      .filter(([, alike]) => toMs(sum(alike, lengthOf)) >= evidence.enoughMs)
      .flatMap(([, alike]) => {
        // A command as plain as `sleep` says nothing of what the blocks that run it have in common.
        const { name } = commandOf(alike[0] as TreeSpan);
        const isPlain =
          (isShell(name) || name === "sleep") &&
          alike.every(
            (each) =>
              isResource(workOver(each) as TreeSpan) &&
              [undefined, RUNS_PROGRAMS].includes(textOf(each, "terraform.provider")),
          );
        return isPlain ? [] : match(evidence, alike, hasOwn);
      });
  },
  identity: ({ name }) => name,
});
