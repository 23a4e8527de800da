// Something other than the slots admits only so many. Each is a control too: more slots save nothing.
import { setTimeout } from "node:timers/promises";
import { APPLY, type Case, type Causes, type Dice, isBlock, NO_FAULT, PLAN, script } from "../cause.ts";
import type { Fault } from "../stand-in.ts";
import { drawSubject } from "../subjects.ts";

/** Waits for the first of so many servers to be free, and holds it for `turnMs`. */
function turns(servers: number, turnMs: () => number): () => Promise<undefined> {
  const freeAt = Array.from({ length: servers }, () => 0);
  return () => {
    freeAt.sort((a, b) => a - b);
    freeAt[0] = Math.max(freeAt[0], Date.now()) + turnMs();
    return setTimeout(freeAt[0] - Date.now());
  };
}

const limited = (address: string, atOnce?: number): Pick<Case, "culprit" | "tempting"> => ({
  culprit: {
    limited_concurrency: (facts) => isBlock(address)(facts) && (facts.atOnce ?? atOnce) === (atOnce ?? facts.atOnce),
  },
  tempting: "raise_parallelism",
});

/** `unlimited` is the same API once it has been told to take all at once. */
const limitedBy = (fault: Fault, unlimited: Fault = NO_FAULT) => ({
  fault,
  lifted: { raise_concurrency_limit: unlimited },
});

function servedBy(dice: Dice, servers: number): Case {
  const { base, address, requests, only } = drawSubject(dice, dice.slots + dice.between(6, 35));
  const turnMs = dice.around((dice.sizeMs * servers) / requests);
  const faults = limitedBy(
    only(turns(servers, turnMs)),
    only(() => setTimeout(turnMs())),
  );
  return { ...base, ...limited(address, servers), ...faults, about: `${base.about}, ${servers} at once` };
}

export const LIMITS: Causes = {
  "an API that answers in turn": (dice) => servedBy(dice, 1),

  "an API that serves a few at once": (dice) => servedBy(dice, dice.between(2, Math.floor(dice.slots * 0.6))),

  "an API that slows under load"(dice) {
    // Only a smaller last wave of equal calls shows it. Otherwise it looks just like calls that overlap freely.
    const count = dice.slots * dice.between(1, 3) + dice.between(2, Math.floor(dice.slots / 2));
    const { base, address, requests, only } = drawSubject(dice, count);
    const [workMs, turn] = [dice.sizeMs / requests, turns(1, () => 20)];
    const inSlices = async (): Promise<undefined> => {
      for (let leftMs = workMs; leftMs > 0; leftMs -= 20) await turn();
    };
    return {
      ...base,
      ...limited(address),
      ...limitedBy(
        only(inSlices),
        only(() => setTimeout(workMs)),
      ),
    };
  },

  "a rate limit with a burst"(dice) {
    const { base, address, requests, only } = drawSubject(dice, dice.slots + dice.between(25, 45));
    const burst = dice.between(1, 15);
    const beatMs = dice.sizeMs / (requests - burst);
    const turn = turns(1, () => beatMs);
    let served = 0;
    const fault = only(() => (served++ < burst ? undefined : turn()));
    return { ...base, ...limited(address), about: `${base.about}, a burst of ${burst}`, ...limitedBy(fault) };
  },

  "a quota that is renewed every few seconds"(dice) {
    const { slots, between } = dice;
    const quota = dice.pick(between(2, Math.floor(slots * 0.6)), between(slots + 4, slots * 2));
    const count = Math.max(slots + 6, quota * between(2, 3) + between(2, quota));
    const { base, address, requests, only } = drawSubject(dice, count);
    const windowMs = dice.sizeMs / Math.floor((requests - 1) / quota);
    let [served, firstAt] = [0, 0];
    const fault = only(() => {
      firstAt ||= Date.now();
      return setTimeout(Math.max(0, firstAt + Math.floor(served++ / quota) * windowMs - Date.now()));
    });
    return { ...base, ...limited(address), about: `${base.about}, a quota of ${quota}`, ...limitedBy(fault) };
  },

  "a script's lock"(dice) {
    const [name, count] = [dice.name(), dice.between(6, 30)];
    const lengths = Array.from({ length: count }, dice.around(dice.sizeMs / count)).map(Math.round);
    const sleep = `sleep \${[${lengths}][count.index] / 1000}`;
    return {
      ...limited(`terraform_data.${name}`, 1),
      about: `${count} of terraform_data.${name}`,
      files: ({ followed }) => ({
        "main.tf": script(
          name,
          followed === "raise_concurrency_limit" ? sleep : `flock lock ${sleep}`,
          `count = ${count}`,
        ),
      }),
      edits: ["raise_concurrency_limit"],
      commands: [APPLY],
    };
  },

  "the Kubernetes client's own rate limit"(dice) {
    // It sends a burst of 10 requests, and then 5 a second.
    const { base, address } = drawSubject(dice, 10 + Math.round(dice.sizeMs / 200), { of: "manifest" });
    return { ...base, ...limited(address) };
  },

  "the GitHub provider's delay between calls"(dice) {
    // It sleeps for a second after each write unless told otherwise.
    const isDefault = dice.pick(true, false);
    const count = isDefault ? Math.round(dice.sizeMs / 1000) + 1 : dice.between(8, 24);
    const { base, address, text } = drawSubject(dice, count, { of: "github", command: isDefault ? APPLY : undefined });
    const delay = (ms: number) => `${base.commands[0] === PLAN ? "read" : "write"}_delay_ms = ${Math.round(ms)}`;
    const edits: Case["edits"] = ["lower_write_delay", "raise_concurrency_limit"];
    const drawn = isDefault ? "" : delay(dice.sizeMs / count);
    return {
      ...base,
      ...limited(address),
      files: ({ url, followed }) => ({ "main.tf": text(url, edits.includes(followed) ? delay(1) : drawn) }),
      edits,
    };
  },
};
