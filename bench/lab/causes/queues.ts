// There is much to do, and all the slots really are at work.
import { setTimeout } from "node:timers/promises";
import { requiredProviders } from "../../../test/support/workspace.ts";
import { APPLY, block, type Case, type Causes, type Dice, isBlock, PLAN, sleeper } from "../cause.ts";
import { drawSubject, PROVIDER_BLOCKS } from "../subjects.ts";

const queued = (address: string): Case["culprit"] => ({
  queueing: ({ load }) => JSON.stringify(load).includes(`"${address.split(".").at(-2)}"`),
  refresh: isBlock(address),
});

/** Enough to fill the slots two to four times, and how long each may take. */
function drawWaves({ slots, sizeMs, between }: Dice) {
  const count = between(slots * 2 + 2, slots * 4);
  return { count, eachMs: (sizeMs * slots) / count };
}

function overlapping(dice: Dice, options?: Parameters<typeof drawSubject>[2]): Case {
  const { count, eachMs } = drawWaves(dice);
  const { base, address, requestsEach, only } = drawSubject(dice, count, options);
  const answerMs = dice.around(eachMs / requestsEach);
  return { ...base, culprit: queued(address), fault: only(() => setTimeout(answerMs())) };
}

export const QUEUES: Causes = {
  "many calls that do overlap": (dice) => overlapping(dice),

  "a slow refresh": (dice) => overlapping(dice, { of: "vault", command: PLAN }),

  "many resources of unequal length"(dice) {
    const [name, { count, eachMs }] = [dice.name(), drawWaves(dice)];
    const lengths = Array.from({ length: count }, () => `"${Math.round((eachMs * dice.between(40, 160)) / 100)}ms"`);
    const duration = `create_duration = [${lengths}][count.index]`;
    return {
      about: `${count} of time_sleep.${name}`,
      files: () => ({ "main.tf": block(`resource "time_sleep" "${name}"`, `count = ${count}`, duration) }),
      commands: [APPLY],
      culprit: queued(`time_sleep.${name}`),
    };
  },

  "two blocks that queue, one after the other"(dice) {
    const [first, second, { count, eachMs }] = [dice.name(), dice.name(), drawWaves(dice)];
    const text =
      sleeper(first, eachMs * 0.6, `count = ${count}`) +
      sleeper(second, eachMs * 0.4, `count = ${count}`, `triggers = { id = time_sleep.${first}[count.index].id }`);
    return {
      about: `${count} each of time_sleep.${first} and time_sleep.${second}`,
      files: () => ({ "main.tf": text }),
      commands: [APPLY],
      culprit: queued(`time_sleep.${first}`),
    };
  },

  "many imports"(dice) {
    const [name, { count, eachMs }] = [dice.name(), drawWaves(dice)];
    const each = `for_each = toset([for i in range(${count}) : format("${name}-%d", i)])`;
    const answerMs = dice.around(eachMs);
    return {
      about: `${count} of vault_policy.${name}`,
      files: ({ url }) => ({
        "main.tf":
          PROVIDER_BLOCKS.vault(url) +
          block("import", each, `to = vault_policy.${name}[each.key]`, "id = each.key") +
          block(`resource "vault_policy" "${name}"`, each, "name = each.key", 'policy = "# none"'),
      }),
      commands: [PLAN],
      fault: ({ url }) => (url.pathname.includes(name) ? setTimeout(answerMs()) : undefined),
      culprit: queued(`vault_policy.${name}`),
      tempting: "skip_refresh",
    };
  },

  "one data source that every instance of a module reads"(dice) {
    const [module, name, { count, eachMs }] = [dice.name(), dice.name(), drawWaves(dice)];
    const [value, answerMs] = [`data.http.${name}.response_body`, dice.around(eachMs)];
    return {
      about: `${count} of module.${module}`,
      files({ url, followed }) {
        const read = block(`data "http" "${name}"`, `url = "${url}/${name}"`);
        const use = (input: string) => block('resource "terraform_data" "use"', `input = ${input}`);
        const call = (input = "") => block(`module "${module}"`, 'source = "./part"', `count = ${count}`, input);
        return followed === "read_once"
          ? { "main.tf": read + call(`given = ${value}`), "part/main.tf": block('variable "given"') + use("var.given") }
          : { "main.tf": call(), "part/main.tf": requiredProviders("http") + read + use(value) };
      },
      commands: [PLAN],
      fault: ({ url }) => (url.pathname === `/${name}` ? setTimeout(answerMs()) : undefined),
      culprit: { repeated_read: isBlock(`module.${module}.data.http.${name}`) },
      edits: ["read_once"],
    };
  },
};
