// From a seed to a run that is slow for one reason.
import { range, shuffler } from "d3-array";
import { randomLcg } from "d3-random";
import { requiredProviders } from "../../test/support/workspace.ts";
import { block, type Dice, type Setting, script, sleeper } from "./cause.ts";
import { BACKEND } from "./causes/backend.ts";
import { CALLS } from "./causes/calls.ts";
import { EXPRESSIONS } from "./causes/expressions.ts";
import { GRAPH } from "./causes/graph.ts";
import { LIMITS } from "./causes/limits.ts";
import { PROCESSES } from "./causes/processes.ts";
import { PROVIDERS } from "./causes/providers.ts";
import { QUEUES } from "./causes/queues.ts";
import { STALLS } from "./causes/stalls.ts";

const CAUSES = Object.entries({
  ...LIMITS,
  ...STALLS,
  ...QUEUES,
  ...CALLS,
  ...GRAPH,
  ...PROVIDERS,
  ...EXPRESSIONS,
  ...BACKEND,
  ...PROCESSES,
});

const NAMES = `audit billing cache catalog edge events gateway ingest ledger mail media metrics network orders
  payments portal queue reports search session tenant worker`.split(/\s+/);

function diceOf(seed: number): Dice {
  const random = randomLcg(seed);
  // The first numbers of neighbouring seeds are alike.
  for (let skipped = 0; skipped < 5; skipped++) random();
  const between = (least: number, most: number) => least + Math.floor(random() * (most - least + 1));
  const pick = <Choice>(...choices: Choice[]) => choices[between(0, choices.length - 1)];
  const [names, spread] = [shuffler(random)([...NAMES]), random() * 0.5];
  return {
    between,
    pick,
    name: () => names.pop(),
    around: (ms) => () => ms * (1 + spread * (2 * random() - 1)),
    sizeMs: between(6000, 11_000),
    slots: pick(10, 10, 10, 10, 5, 8, 16, 20),
  };
}

/** Innocent work. The longest of it goes on for a fifth of the cause's time. */
function drawBystanders({ name, between, pick, sizeMs }: Dice): (url: string) => string {
  const kinds = [
    (own: string, ms: number) => () => sleeper(own, ms / 2, "count = 2"),
    (own: string, ms: number) => () => script(own, `sleep ${ms / 1000}`),
    (own: string, ms: number) => () =>
      sleeper(own, ms / 2) + sleeper(`${own}_next`, ms / 2, `triggers = { id = time_sleep.${own}.id }`),
    (own: string) => (url: string) => block(`data "http" "${own}"`, `url = "${url}/other"`, "insecure = true"),
    (own: string) => () => block(`resource "random_pet" "${own}"`, "count = 3"),
  ];
  const drawn = range(between(0, 5)).map(() => pick(...kinds)(name(), between(0, sizeMs / 5)));
  return (url) => drawn.map((write) => write(url)).join("");
}

/** Seeds take the causes in turn, so a range as long as the list has each once. A case holds the state of one run. */
export function draw(seed: number) {
  const dice = diceOf(seed);
  const [cause, make] = CAUSES[seed % CAUSES.length];
  const [drawn, bystanders] = [make(dice), drawBystanders(dice)];
  return {
    ...drawn,
    cause,
    slots: dice.slots,
    tool: dice.pick("terraform", "tofu"),
    files(setting: Setting) {
      const files = { ...drawn.files(setting), "others.tf": bystanders(setting.url) };
      const types = Object.values(files)
        .join("\n")
        .matchAll(/^(?:resource|data) "(?!terraform_)([a-z]+)/gm);
      return { ...files, "providers.tf": requiredProviders(...new Set([...types].map(([, provider]) => provider))) };
    },
  };
}

export type Drawn = ReturnType<typeof draw>;
