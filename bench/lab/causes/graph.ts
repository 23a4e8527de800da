// The shape of the graph, or one resource in it.

import { setTimeout } from "node:timers/promises";
import { range } from "d3-array";
import { requiredProviders } from "../../../test/support/workspace.ts";
import { APPLY, block, type Causes, type Dice, isBlock, sleeper } from "../cause.ts";

/** Steps that take the cause's time between them. */
function drawSteps(dice: Dice, count: number) {
  const [names, stepMs] = [range(count).map(dice.name), dice.around(dice.sizeMs / count)];
  return names.map((name, at) => ({ name, ms: Math.round(stepMs()), earlier: names[at - 1] }));
}

const TAG = block('variable "tag"', 'default = "a"');
const RETAG = [...APPLY, "-var=tag=b"];

function modulesInTurn(dice: Dice, usesOutput: boolean) {
  const [inner, steps] = [dice.name(), drawSteps(dice, dice.between(3, 4))];
  const part =
    requiredProviders("time") +
    block('variable "ms"') +
    block('variable "after"', 'default = ""') +
    block(
      `resource "time_sleep" "${inner}"`,
      'create_duration = format("%dms", var.ms)',
      "triggers = { after = var.after }",
    ) +
    block('output "id"', `value = time_sleep.${inner}.id`);
  const call = ({ name, ms, earlier }, keepsDependsOn: boolean) =>
    block(
      `module "${name}"`,
      'source = "./part"',
      `ms = ${ms}`,
      earlier && usesOutput && `after = module.${earlier}.id`,
      earlier && keepsDependsOn && `depends_on = [module.${earlier}]`,
    );
  return {
    steps,
    base: {
      about: `${steps.length} modules`,
      files: ({ followed }) => ({
        "part/main.tf": part,
        "main.tf": steps.map((step) => call(step, followed !== "remove_depends_on")).join(""),
      }),
      commands: [APPLY],
      edits: ["remove_depends_on" as const],
    },
  };
}

export const GRAPH: Causes = {
  "one slow resource"({ name, sizeMs }) {
    const slow = name();
    return {
      about: `time_sleep.${slow}`,
      files: () => ({ "main.tf": sleeper(slow, sizeMs) }),
      commands: [APPLY],
      culprit: { slow_resource: isBlock(`time_sleep.${slow}`) },
    };
  },

  "one slow resource after many quick ones"({ name, sizeMs, slots }) {
    const [quick, slow] = [name(), name()];
    const text =
      sleeper(quick, 150, `count = ${slots * 2}`) +
      sleeper(slow, sizeMs, `triggers = { id = time_sleep.${quick}[0].id }`);
    return {
      about: `time_sleep.${slow}`,
      files: () => ({ "main.tf": text }),
      commands: [APPLY],
      culprit: { slow_resource: isBlock(`time_sleep.${slow}`) },
      tempting: "raise_parallelism",
    };
  },

  "a chain of references"(dice) {
    const steps = drawSteps(dice, dice.between(4, 9));
    const text = steps.map(({ name, ms, earlier }) =>
      sleeper(name, ms, earlier && `triggers = { id = time_sleep.${earlier}.id }`),
    );
    return {
      about: `${steps.length} steps`,
      files: () => ({ "main.tf": text.join("") }),
      commands: [APPLY],
      culprit: { chain: ({ last }) => last === `time_sleep.${steps.at(-1).name}` },
      tempting: "raise_parallelism",
    };
  },

  "a needless depends_on"(dice) {
    const { base, steps } = modulesInTurn(dice, false);
    const isWaiter = (address: string) => steps.slice(1).some(({ name }) => address === `module.${name}`);
    return { ...base, culprit: { depends_on: ({ waiters }) => waiters.names.every(isWaiter) } };
  },

  "a chain of modules whose depends_on adds nothing"(dice) {
    const { base, steps } = modulesInTurn(dice, true);
    const chain = ({ last }) => last.startsWith(`module.${steps.at(-1).name}.`);
    return { ...base, culprit: { chain }, tempting: "remove_depends_on" };
  },

  "a read that depends_on puts off until the apply"({ name, sizeMs }) {
    const [module, tags, read, server] = range(4).map(name);
    return {
      about: `module.${module}.data.http.${read}`,
      files: ({ url, followed }) => ({
        "main.tf":
          TAG +
          block(`resource "terraform_data" "${tags}"`, "input = var.tag") +
          block(
            `module "${module}"`,
            'source = "./part"',
            followed !== "read_in_plan" && `depends_on = [terraform_data.${tags}]`,
          ),
        "part/main.tf":
          requiredProviders("http") +
          block(`data "http" "${read}"`, `url = "${url}/${read}"`) +
          block(
            `resource "terraform_data" "${server}"`,
            `triggers_replace = data.http.${read}.response_body`,
            block('provisioner "local-exec"', `command = "curl -s ${url}/boot"`),
          ),
      }),
      applied: true,
      commands: [RETAG],
      fault: ({ url }) => (url.pathname === "/boot" ? setTimeout(sizeMs) : undefined),
      culprit: { deferred_read: isBlock(`module.${module}.data.http.${read}`) },
      edits: ["read_in_plan"],
    };
  },

  "a cascade of replacements"(dice) {
    const [trigger, steps] = [dice.name(), drawSteps(dice, dice.between(2, 4))];
    const text = (isNarrowed: boolean) =>
      steps.map(({ name, ms, earlier }) =>
        block(
          `resource "terraform_data" "${name}"`,
          block('provisioner "local-exec"', `command = var.tag == "a" ? "true" : "sleep ${ms / 1000}"`),
          (earlier || !isNarrowed) &&
            block("lifecycle", `replace_triggered_by = [terraform_data.${earlier ?? trigger}]`),
        ),
      );
    return {
      about: `${steps.length} steps`,
      edits: ["narrow_replace_trigger"],
      files: ({ followed }) => ({
        "main.tf":
          TAG +
          block(`resource "terraform_data" "${trigger}"`, "input = var.tag") +
          text(followed === "narrow_replace_trigger").join(""),
      }),
      applied: true,
      commands: [RETAG],
      culprit: { forced_replacement: (facts) => facts.trigger === `terraform_data.${trigger}` },
    };
  },
};
