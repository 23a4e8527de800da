// What a span was doing, to follow "The run was still…".
import { ignoreLaterKind, type Step } from "@tfwalk/model";
import { code, type Phrase, phrase } from "../format/phrase.ts";
import { typeOf } from "../measure/totals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { isResource, isUnfinished, kindOf, numberOf, stepOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { nameInstall } from "./installing.ts";
import { askedFor } from "./waits.ts";
import { nameResource, verbOf } from "./wording.ts";

const inSpan = ({ name }: TreeSpan): Phrase => phrase`in ${code(name)}`;
const downloading = (step: TreeSpan): Phrase => phrase`downloading ${nameInstall(step)}`;

const DOING: Record<Step, (step: TreeSpan) => Phrase> = {
  graph_build: (step) => {
    // One with a time is over.
    const transform =
      numberOf(step, "terraform.graph.transform_ms") === undefined && textOf(step, "terraform.graph.transform");
    return phrase`building a graph${transform ? phrase` (in ${code(transform)})` : ""}`;
  },
  state_lock: () => phrase`waiting for the state lock`,
  state_read: () => phrase`reading the state`,
  state_save: () => phrase`saving the state`,
  state_unlock: () => phrase`releasing the state lock`,
  approval: () => phrase`waiting for approval`,
  variable_prompt: (step) => phrase`waiting at the prompt for ${code(askedFor(step))}`,
  plan_render: () => phrase`printing the plan, it seems,`,
  test_run: inSpan,
  module_install: downloading,
  provider_install: downloading,
  provisioner: inSpan,
  eval: inSpan,
};

function starting(init: TreeSpan): Phrase {
  const phase = init.children.findLast(isUnfinished);
  return phrase`${inSpan(init)}${phase ? phrase` (${code(phase.name)})` : ""}`;
}

export function describeActivity(run: RunTree, span: TreeSpan): Phrase {
  switch (span.type) {
    case "step":
      return (DOING[stepOf(span) ?? "eval"] ?? inSpan)(span);
    case "vertex": {
      if (isResource(span)) return phrase`${verbOf(run, span).being} ${nameResource(span)}`;
      if (kindOf(span) !== "provider") return phrase`evaluating ${code(span.name)}`;
      return starting(span.children.find((child) => child.type === "provider_init") ?? span);
    }
    case "provider_init":
      return starting(span);
    case "rpc":
    case "http": {
      const type = typeOf(span);
      return phrase`${inSpan(span)}${type ? phrase` for a resource of type ${code(type)}` : ""}`;
    }
    case "job":
    case "run":
    case "walk":
    case "provider_phase":
    case "continuation":
      return inSpan(span);
    default:
      return ignoreLaterKind(span.type) ?? inSpan(span);
  }
}
