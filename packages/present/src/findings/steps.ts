// What Terraform does around the walks, and the time that nothing accounts for.

import type { FactsOf, linesOf, RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, type Phrase, percent, phrase } from "@tfwalk/model/phrase";
import { adviseOnPrompt, describeHolder, describeLoad, describeLock, nameInstall } from "./spans.ts";
import { command, listed, type Maybe, PARALLELISM, sentences, TRACE, type Wordings } from "./wording.ts";

function describeTotal(total: FactsOf<"state_traffic">["reads"], noun: string, preposition: string): Maybe {
  if (!total) return undefined;
  const { count, backend, totalMs, longestMs } = total;
  const where = backend ? phrase` ${preposition} the ${code(backend)} backend` : "";
  const each = `${duration(totalMs / count)}${count > 1 ? " each" : ""}`;
  const time = longestMs > (totalMs / count) * 1.5 ? `${duration(totalMs)}, the longest ${duration(longestMs)}` : each;
  return phrase`${counted(count, noun)}${where} took ${time}.`;
}

const describeLines = ({ silentMs, fromLine, toLine }: ReturnType<typeof linesOf>): Phrase =>
  silentMs
    ? phrase`The log is silent for ${duration(silentMs)} before line ${String(toLine)}.`
    : phrase`It lies between line ${String(fromLine)} and ${toLine ? `line ${toLine}` : "the end"} of the log.`;

function describeWhen(when: FactsOf<"unexplained">["when"]) {
  if (!when) return "";
  if (when.is === "before") return " before Terraform began to plan or apply";
  return phrase` ${when.is === "in_or_after" ? "in or after" : when.is} the ${code(when.walk)} phase`;
}

function adviseOnCache(cache: "set" | "unset" | undefined, saving: string): Phrase {
  const [variable, lockFile] = [code("TF_PLUGIN_CACHE_DIR"), code(".terraform.lock.hcl")];
  if (cache === "set")
    return phrase`A plugin cache is set, but was not used. Keep its directory between runs, and commit a ${lockFile} with this platform's checksums, to save ${saving}.`;
  return phrase`Keep a plugin cache between runs, with ${variable}${cache ? "" : " if that is not set yet,"} and a committed ${lockFile}, to save ${saving}.`;
}

export const STEPS = {
  state_traffic: (
    { tool, reads, saves, savedAfterEach, muchInMidWalk, heldUp, serverErrors },
    { took, adviceId, upTo },
  ) => ({
    title: phrase`${reads && saves ? "Reading and saving" : reads ? "Reading" : "Saving"} the state ${took}`,
    details: [
      describeTotal(reads, "read", "from"),
      describeTotal(saves, "save", "to"),
      saves && savedAfterEach
        ? phrase`The whole state is written after each resource, one write at a time, so a higher ${PARALLELISM} would not help.`
        : heldUp &&
          phrase`One save came during the apply: after ${code(heldUp.address)} had taken ${duration(heldUp.ms)}, what depends on it waited another ${duration(heldUp.savingMs)}.`,
      serverErrors > 0 && phrase`The backend answered ${counted(serverErrors, "request")} with a server error.`,
    ],
    advice:
      adviceId === "shrink_state"
        ? sentences(
            phrase`Make the state smaller, by splitting it or keeping large values out of it, to save ${upTo}.`,
            savedAfterEach &&
              phrase`Or use a remote backend, which is written about every 20s and not after each resource.`,
          )
        : sentences(
            phrase`Check the size of the state with ${command(tool, "state pull")}. If it is large, split it; if it is small, look at the backend and the network to it. Either saves ${upTo}.`,
            muchInMidWalk &&
              phrase`A ${code("TF_STATE_PERSIST_INTERVAL")} above 20 makes fewer saves during the apply, but a killed run then loses more.`,
          ),
  }),

  backend_calls: ({ requests, backend, slowest }, { took }) => ({
    title: phrase`${counted(requests, "request")} by ${backend ? phrase`the ${code(backend)} backend, which holds the state` : "Terraform itself, outside any provider"}, ${took}`,
    details: [
      phrase`The slowest was ${code(slowest.name)} (line ${String(slowest.line)}), at ${duration(slowest.ms)}.`,
    ],
  }),

  other_states: ({ requests, slowest }, { took, upTo }) => ({
    title: phrase`Reading other states, most likely for ${code("terraform_remote_state")}, ${took}`,
    details: [
      phrase`The slowest of ${counted(requests, "request")} was ${code(slowest.name)} (line ${String(slowest.line)}), at ${duration(slowest.ms)}.`,
      phrase`${TRACE} would name the data sources.`,
    ],
    advice: phrase`If modules each read the same state, read it once and pass the values in, to save ${upTo}.`,
  }),

  install(facts, { took, upTo }) {
    if (facts.of === "registry") {
      const { count, hosts, slowest, tool } = facts;
      return {
        title: phrase`Waiting for ${hosts.count > 0 ? listed(hosts) : "a registry"} ${took}`,
        details: [
          phrase`The slowest of ${counted(count, "request")} (line ${String(slowest.line)}) took ${duration(slowest.ms)}, until the next line of the log.`,
        ],
        advice: phrase`Install providers from a local mirror (${command(tool, "providers mirror DIR")}, then ${code("init -plugin-dir=DIR")}), which needs no registry, to save ${upTo}.`,
      };
    }
    const { of, count, longest, host, request, othersMs, cache } = facts;
    return {
      title: phrase`Downloading and installing ${longest.standsOut ? nameInstall(longest) : counted(count, of)} ${took}`,
      details: [
        !longest.standsOut && phrase`The longest was ${nameInstall(longest)}, at ${duration(longest.ms)}.`,
        host &&
          (request
            ? phrase`Its request to ${code(host)} (line ${String(request.line)}) took ${duration(request.ms)}.`
            : phrase`It came from ${code(host)}.`),
        othersMs && phrase`The other ${count > 2 ? counted(count - 1, of) : of} took ${duration(othersMs)}.`,
      ],
      advice:
        of === "provider"
          ? adviseOnCache(cache, upTo)
          : phrase`Keep ${code(".terraform/modules")} between runs to save ${upTo}: a module that is already there is not fetched again.`,
    };
  },

  variable_prompt: ({ variables }, { took, upTo }) => ({
    title: phrase`Waiting at the prompt for ${listed(variables)} ${took}`,
    advice: adviseOnPrompt(variables.names[0] ?? "", upTo),
  }),

  approval: ({ inferred }, { took }) => ({
    title: phrase`${inferred ? "A pause before the apply, most likely the prompt for approval," : "Waiting for approval"} ${took}`,
    details: [
      inferred &&
        phrase`The run had neither ${code("-auto-approve")} nor a plan file. ${code("TF_LOG=debug")} logs the prompt.`,
    ],
  }),

  state_lock: ({ attempts, holder }, { took }) => ({
    title: phrase`Getting the state lock ${took}`,
    details: [describeHolder(holder) ?? describeLock(attempts)],
  }),

  state_unlock: (_, { took }) => ({ title: phrase`Releasing the state lock ${took}` }),

  plan_render: ({ line }, { took, upTo }) => ({
    title: phrase`Printing the plan ${took}`,
    details: [
      phrase`This is inferred from the silence after the plan, from line ${String(line)}. The log names no resource there; the usual cause is the diff of a long string or JSON document.`,
    ],
    advice: phrase`Find the longest changed value in the printed plan. Wrap it in ${code("sensitive()")}, so that it is not diffed, to save ${upTo}.`,
  }),

  remote_run: (_, { took }) => ({
    title: phrase`The run was executed elsewhere, by HCP Terraform or a server like it, and waiting for it ${took}`,
    details: [
      phrase`That includes its queue and any wait for approval. Its resources are not in this log.`,
      phrase`To trace it there, set ${TRACE} as an environment variable of the workspace, download a run's raw log, and give that to ${code("tfwalk trace")}.`,
    ],
  }),

  unexplained: ({ gaps, longestMs, mostlyOne, when, lines, traced }, { stakeMs, wholeMs, time }) => ({
    title: phrase`The log does not explain ${time}${mostlyOne ? describeWhen(when) : ""}, ${percent(stakeMs, wholeMs)} of the run`,
    details: [
      !mostlyOne && phrase`The longest of ${counted(gaps, "gap")} is ${duration(longestMs)}${describeWhen(when)}.`,
      describeLines(lines),
      when?.is === "in_or_after" &&
        phrase`At this level Terraform logs nothing while it waits for a provider to read a resource, or while it evaluates expressions.`,
      when?.is === "before" &&
        phrase`At that stage Terraform loads the configuration, checks its providers' checksums and sets up the backend.`,
      !traced && phrase`${TRACE} may show more.`,
    ],
  }),

  long_walk: ({ load, calls, callsMs, lines, traced }, { took }) => ({
    title: phrase`The ${code(load.walk)} phase ${took}`,
    details:
      load.resources > 0
        ? [phrase`No single thing in it stands out.`, describeLoad(load)]
        : [
            phrase`The log names no resource in it.`,
            lines ? describeLines(lines) : phrase`Its ${counted(calls, "API call")} took ${duration(callsMs)}.`,
            !traced && phrase`${TRACE} would show what it did.`,
          ],
  }),
} satisfies Partial<Wordings<RuleId>>;
