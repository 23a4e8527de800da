// The run failed outside any resource or step.
import { parseName } from "@tfwalk/log/names";
import { isOperationCommand } from "@tfwalk/model";
import type { RunTree } from "../run/run-tree.ts";
import { listOf, stepOf, textOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { holderOf, noCause } from "./shared/failure.ts";
import { namesOf } from "./shared/names.ts";

/** How far it had got. The lock is released after any failure, and since 1.15 every command has an init walk. */
function phaseOf({ span, walks }: RunTree) {
  const steps = span.children.map(stepOf).filter((step) => step !== undefined && step !== "state_unlock");
  const last = steps.at(-1);
  if (last === "remote_run" || last === "approval") return { is: last };
  const walk = walks.findLast(({ name }) => name !== "init")?.name;
  if (walk) return { is: "after_walk", walk } as const;
  if (!isOperationCommand(textOf(span, "terraform.command"))) return undefined;
  return { is: steps.includes("state_read") ? "after_state" : "before_walks" } as const;
}

function suspectsOf({ walks }: RunTree) {
  const names = walks.slice(-1).flatMap(({ span }) => listOf(span, "terraform.suspects"));
  return names.length > 0 ? namesOf(new Set(names.map((name) => parseName(name).address))) : undefined;
}

export const runFailure = defineRule({
  id: "run_failure",
  kind: "failure",
  find: (evidence, earlier) =>
    noCause(evidence, earlier, "failure").map((match) => ({
      ...match,
      facts: {
        ...match.facts,
        phase: phaseOf(evidence.run),
        holder: holderOf(evidence.run),
        suspects: suspectsOf(evidence.run),
      },
    })),
});
