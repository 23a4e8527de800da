// Blocks that depend on each other, so that no graph could be built.

import { displayName, parseName } from "@tfwalk/log/names";
import { declaredAt, downloadedCallOf } from "../measure/source.ts";
import { listOf, numberOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { failedStepsOf, failureMatch } from "./shared/failure.ts";

/** That a vertex stands for its whole block says nothing here. That it destroys, or closes a module, does. */
const labelOf = (name: string): string => displayName(name).replace(/ \((?:expand[^)]*|prepare state)\)$/, "");

export const cycle = defineRule({
  id: "cycle",
  kind: "failure",
  find(evidence) {
    const { run, configuration } = evidence;
    const names = listOf(run.span, "terraform.cycle");
    if (names.length === 0) return [];
    // A cycle has no first member, and a resource is the easiest to know it by.
    const size = numberOf(run.span, "terraform.cycle.count") ?? names.length;
    const first =
      size > names.length
        ? 0
        : Math.max(
            0,
            names.findIndex((name) => parseName(name).resourceType),
          );
    const members = [...names.slice(first), ...names.slice(0, first)];
    // OpenTofu has two vertices for a variable.
    const labels = [...new Set(members.map(labelOf))];
    const facts = {
      members: labels,
      size: size - names.length + labels.length,
      destroys: names.some((name) => parseName(name).destroys),
    };
    const blocks = members.map((name) => parseName(name).block);
    // What is in a downloaded module cannot be changed, and what a destroy waits for is not only a matter of references.
    const own = blocks.filter((block) => !downloadedCallOf(run, configuration, block));
    const advice = facts.destroys
      ? undefined
      : ({ id: "break_cycle", subject: own[0] ?? blocks[0], savingMs: 0 } as const);
    const source = declaredAt(configuration, own[0] ?? blocks[0]);
    return [{ ...failureMatch(evidence, failedStepsOf(run)[0], facts), advice, source }];
  },
});
