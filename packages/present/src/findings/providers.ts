// Starting providers, and their calls.

import type { AdviceId } from "@tfwalk/analysis/report-types";
import type { FactsOf, RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, joined, phrase } from "@tfwalk/model/phrase";
import { adviseOnRefresh } from "./resources.ts";
import { describeAnswers, describeBusiest, describeWork, nameStarted } from "./spans.ts";
import { type Figures, listed, type Maybe, sentences, TRACE, type Wordings } from "./wording.ts";

const COSTS_OF_SKIPPING: Partial<Record<AdviceId, string>> = {
  skip_credentials_validation: "Some ARNs then lack the account's id.",
  skip_metadata_api_check: "The instance's own role then cannot be used.",
};

const PHASES = new Map([
  ["launch", "launching its process"],
  ["schema", "loading its schema"],
  ["validate", "validating its settings"],
  ["configure", "configuring it"],
]);

function adviseOnInit(
  { provider, aliases, skip, call }: FactsOf<"provider_init">,
  { adviceId, about, upTo }: Figures,
): Maybe {
  if (adviceId === "skip_provider_registration")
    return phrase`If the subscription's resource providers are already registered, set ${code('resource_provider_registrations = "none"')} (before 4.0, ${code("skip_provider_registration")}) on the ${code(provider)} provider to save ${upTo}.`;
  const fewer = [
    aliases &&
      phrase`Use fewer aliases of the ${code(provider)} provider: each of the ${aliases.count} is a process of its own, started again for the plan and for the apply.`,
    aliases?.takesRegion &&
      phrase`If an alias differs only in its region, set ${code("region")} on its resources instead.`,
  ];
  if (!skip || !adviceId) return sentences(...fewer, phrase`That saves ${upTo}.`);
  const settings = joined(
    skip.settings.map((setting) => code(`${setting} = true`)),
    " and ",
  );
  return sentences(
    phrase`Set ${settings} in each ${code(provider)} provider block to leave out ${code(call?.name ?? "")} and save ${skip.replayed ? about : upTo}. ${COSTS_OF_SKIPPING[adviceId] ?? ""}`,
    ...fewer,
  );
}

export const PROVIDERS = {
  provider_init(facts, figures) {
    const { launches, starts, slowest, phase, call, alike, unlogged } = facts;
    const parts = [phase, call].flatMap((span) =>
      span ? phrase`${duration(span.ms)} ${PHASES.get(span.name) ?? phrase`in ${code(span.name)}`}` : [],
    );
    const inside = parts.length > 0 ? phrase`: ${joined(parts, ", with ")}` : "";
    // Where one process serves every walk, the time is that of more starts than there were launches.
    const which = nameStarted(slowest.name);
    const again = starts > launches ? ` and ${counted(starts - launches, "later configuration")}` : "";
    return {
      title: phrase`Starting providers held the run up for ${figures.time}, over ${counted(launches, "launch", "launches")}${again}`,
      details: [
        starts === 1
          ? phrase`It was ${which}${inside}.`
          : phrase`The slowest was ${which}, at ${figures.timeOf(slowest.ms)}${inside}.`,
        unlogged &&
          phrase`At this level the log shows only that no other work began meanwhile, so some of that may be Terraform's own time.`,
        alike > 0 && phrase`${counted(alike, "other configuration")} of that provider took over half as long.`,
      ],
      advice: adviseOnInit(facts, figures),
    };
  },

  retries(facts, { stakeMs, time, upTo }) {
    const { throttled, failed, calls, lostMs, operations, answers, resources, worst, resourceType, host, atMost } =
      facts;
    const cause = throttled ? "Throttling" : failed ? "API calls that failed and were retried" : "Retried API calls";
    const counts = throttled ? counted(calls, "throttled call") : counted(calls, "retry", "retries");
    const limited = host ? phrase`at ${code(host)}` : phrase`for ${code(operations.names[0] ?? "")}`;
    return {
      title: phrase`${cause} cost ${atMost ? `up to ${duration(stakeMs)}` : time}`,
      details: [
        answers && describeAnswers(answers),
        phrase`${counts} lost ${duration(lostMs)} in all${throttled || operations.count > 1 ? phrase`, in ${listed(operations)}` : ""}.`,
        resources > 0
          ? phrase`${resources > 1 ? "Worst hit:" : "All of it fell on"} ${code(worst)}.`
          : resourceType && phrase`The worst was for a resource of type ${code(resourceType)}.`,
      ],
      advice: phrase`A higher rate limit ${limited}, or fewer callers sharing it, would save ${upTo}.`,
    };
  },

  provider_calls({ call, calls, type, isData, firstLine, longest, work, busiest, traced }, { took, upTo }) {
    const noun = isData ? "data source" : "resource";
    const whose = type ? phrase` for ${calls > 1 ? `${noun}s` : `a ${noun}`} of type ${code(type)}` : "";
    return {
      title: phrase`${calls > 1 ? `${counted(calls, "call")} of ` : ""}${code(call)}${whose} ${took}`,
      details: [
        longest
          ? calls > 1 && phrase`The longest, from line ${String(longest.line)}, took ${duration(longest.ms)}.`
          : phrase`The log shows when each began, the first at line ${String(firstLine)}, but not when it ended.`,
        describeWork(work),
        describeBusiest(busiest),
        traced ? phrase`The log does not say which instance.` : phrase`${TRACE} would name the instance.`,
      ],
      advice: adviseOnRefresh(upTo),
    };
  },
} satisfies Partial<Wordings<RuleId>>;
