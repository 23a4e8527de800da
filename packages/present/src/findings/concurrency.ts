// Resources that held each other up, or that one thing held up together. Both are inferred from their times.

import { isBuiltInProvider, type RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, phrase } from "@tfwalk/model/phrase";
import { adviseOnRefresh } from "./resources.ts";
import { listed, type Wordings } from "./wording.ts";

export const CONCURRENCY = {
  limited_concurrency(
    { provider, types, resources, isData, evidence, doubtful, open, atOnce, beatMs, waitedIn },
    { took, about, adviceId },
  ) {
    const how = atOnce === undefined ? "in turn" : atOnce === 1 ? "one at a time" : `about ${atOnce} at a time`;
    const pace = beatMs < 500 ? `${Math.round(1000 / beatMs)} a second` : `one every ${duration(beatMs)}`;
    const seen = {
      ends: `they ended at a steady rate, ${pace}`,
      queue: `each seems to have waited for those that began before it, and they finished ${pace}`,
      bursts: `they ended in bursts with a silence after each, as under a quota, and finished ${pace}`,
      calls: `their API calls kept a steady rate, and they finished ${pace}`,
      load: `each took longer when more were running, and they finished ${pace}`,
      lock: `they took turns holding a lock in their provider, and finished ${pace}`,
    };
    const where = {
      provisioners: phrase`They waited in their provisioners, so the commands likely share a lock or a service.`,
      programs: phrase`Each runs a program, so those likely share a lock or a service.`,
      api: phrase`They waited for answers, so the API likely serves only so many at once.`,
      provider: phrase`Their API calls were quick, so they likely waited for a lock or a rate limiter in the ${code(provider)} provider.`,
      unknown:
        isBuiltInProvider(provider) && !isData
          ? phrase`They call no API, so the limit may be in their provisioners or in saving the state.`
          : phrase`The limit may be a lock in the ${code(provider)} provider, or in what it calls; the log has no API calls to tell which.`,
    };
    return {
      title: phrase`${counted(resources, isData ? "data source" : "resource")} of type ${listed(types)} ${took}, ${doubtful ? "perhaps" : "likely"} running ${how}`,
      details: [
        phrase`Up to ${open} were in progress at once, but ${seen[evidence]}.`,
        // A provider may log a request before it sleeps, so that its answer seems slow.
        !doubtful && evidence !== "lock" && adviceId !== "lower_write_delay" && where[waitedIn],
        doubtful
          ? phrase`That may be chance, so no saving can be promised for a higher ${code("-parallelism")}. Try one run with it to find out.`
          : phrase`If so, a higher ${code("-parallelism")} would not speed them up.`,
      ],
      advice: adviseOnRefresh(about),
    };
  },

  shared_stall(
    { provider, held, silentMs, evidence, usualMs, inProvisioners, inCalls, beforeFirstCall, line },
    { timeOf },
  ) {
    const whose = isBuiltInProvider(provider) ? "" : phrase` of the ${code(provider)} provider`;
    const sign = {
      usually_quick: `Other instances of them took ${duration(usualMs ?? 0)}`,
      no_calls: "Their API calls were quick",
      began_apart: "They began at different times",
    };
    return {
      title: phrase`One stall of ${timeOf(silentMs)} likely held up ${counted(held.count, "resource")}${inProvisioners ? " in their provisioners" : whose}`,
      details: [
        phrase`${listed(held)} made no progress after line ${String(line)}, and then ended together.`,
        phrase`${sign[evidence]}, so it is unlikely that each is slow in itself.`,
        inCalls && phrase`They were waiting for answers from the API.`,
        inCalls === false &&
          (beforeFirstCall
            ? phrase`It came before the provider's first API call, which is when a credential helper runs.`
            : phrase`No API call was open, so the provider itself was waiting.`),
      ],
    };
  },
} satisfies Partial<Wordings<RuleId>>;
