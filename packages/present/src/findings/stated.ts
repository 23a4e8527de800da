// Causes that Terraform itself states, or that follow from what it states.

import type { RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, joined, phrase } from "@tfwalk/model/phrase";
import { listed, type Wordings } from "./wording.ts";

const MEMBERS_IN_TITLE = 3;

export const describeTestStep = (step: string) =>
  step.startsWith("run ")
    ? phrase`This was in the test's block ${code(`run "${step.slice(4)}"`)}.`
    : phrase`This was while the test cleaned up.`;

export const STATED = {
  cycle({ members, size, destroys }) {
    const ring = size > members.length ? members : [...members, ...members.slice(0, 1)];
    const more = size > members.length ? `, and on through ${size - members.length} more` : "";
    return {
      title: phrase`The run failed on a dependency cycle of ${listed({ names: members, count: size }, MEMBERS_IN_TITLE)}`,
      details: [
        phrase`Each depends on the next: ${joined(ring.map(code), " → ")}${more}.`,
        destroys &&
          phrase`It passes through a destroy, whose order comes from the state and from ${code("create_before_destroy")} as well as from references.`,
      ],
      advice: phrase`Remove one of these references or ${code("depends_on")} entries, or move it into a resource of its own, to break this cycle. The graph may have others.`,
    };
  },

  launch_failure: ({ provider, ms, timedOut }, { timeOf }) => ({
    title: timedOut
      ? phrase`The ${code(provider)} provider did not start within ${timeOf(ms)}, so Terraform killed it`
      : phrase`The ${code(provider)} provider exited before it was ready`,
    details: [
      timedOut
        ? phrase`Its process was launched and never answered Terraform's handshake. That comes before it reads its configuration or calls its API.`
        : phrase`Terraform's own output has the full error.`,
    ],
  }),

  forced_replacement: ({ trigger, requested, direct, replaced, replacedMs, indirect }, { timeOf, stakeMs, upTo }) => ({
    title: phrase`${requested ? "The flag" : "A change to"} ${code(trigger)} forced the replacement of ${replaced.count > 1 ? counted(replaced.count, "resource") : listed(replaced)}, which cost up to ${duration(stakeMs)}`,
    details: [
      phrase`Replacing ${listed(replaced)} took ${timeOf(replacedMs)}${requested ? "" : phrase`, because of ${code("replace_triggered_by")}`}.`,
      phrase`The log does not say whether anything else would have replaced ${replaced.count > 1 ? "them" : "it"} too.`,
      indirect &&
        phrase`One replacement forced the next: ${code(indirect.address)} is triggered by ${code(indirect.trigger)}.`,
    ],
    advice: phrase`If ${listed(direct)} need not be replaced on every change to ${code(trigger)}, name only the attribute that matters in ${code("replace_triggered_by")}, or remove the entry. That saves ${upTo}.`,
  }),

  provider_checksums: ({ provider }, { took }) => ({
    title: phrase`Verifying the checksums of ${provider ? phrase`the ${code(provider)} provider` : "the providers"} ${took}`,
    details: [
      phrase`Each command first hashes the installed packages, to compare them with the lock file. The time depends on their size, the disk and the processor.`,
    ],
  }),
} satisfies Partial<Wordings<RuleId>>;
