// Resources that were slow, or many.

import { type SlotAdvice, THROTTLING_NOTE } from "@tfwalk/analysis/measure";
import type { RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, type Phrase, percent, phrase, roughly } from "@tfwalk/model/phrase";
import { describeBusiest, describeLoad, describeWork, nameResource, VERBS } from "./spans.ts";
import { listed, type Maybe, parallelismOf, sentences, TRACE, type Wordings } from "./wording.ts";

export const adviseOnRefresh = (saving: string): Phrase =>
  phrase`${code("-refresh=false")} would save ${saving}, but misses drift. Or move the resources that are slow to refresh to a state of their own.`;

const adviseOnSlots = (slots: SlotAdvice, saving: string): Maybe =>
  slots &&
  sentences(
    phrase`${parallelismOf(slots.parallelism)} would save ${saving}${slots.throttled ? "" : ", if the API takes that many at once"}.`,
    slots.throttled && phrase`${THROTTLING_NOTE}`,
  );

const DOING = {
  import: "Importing",
  read: "Reading",
  refresh: "Refreshing",
  plan: "Planning",
  unknown: "Refreshing and planning",
};

export const RESOURCES = {
  slow_resource({ address, oneOf, verb, ms, lost, work, ownWorkMs, otherHalf, rivals }, { timeOf, wholeMs }) {
    const doing = work?.in === "actions" ? "with its actions" : `to ${VERBS[verb].to}`;
    const took = `took ${timeOf(ms)} ${doing}, ${percent(ms, wholeMs)} of the run`;
    const beside = rivals?.peers.count
      ? phrase`${listed(rivals.peers, 1)} ran beside it for about as long`
      : "Other work runs beside it";
    return {
      title: oneOf ? phrase`One of these ${took}: ${listed(oneOf)}` : phrase`${code(address)} ${took}`,
      details: [
        oneOf && phrase`Without ${TRACE}, the log does not say which of them ended when.`,
        lost && phrase`${lost.throttled ? "Throttling" : "Failed calls"} took ${duration(lost.ms)} of that.`,
        describeWork(work),
        ownWorkMs && phrase`${duration(ownWorkMs)} of that was Terraform's own work, such as evaluating its arguments.`,
        otherHalf &&
          phrase`It was being replaced: ${otherHalf.creates ? "creating the new one" : "destroying the old one"} took ${duration(otherHalf.ms)} ${otherHalf.after ? "after" : "before"} that.`,
        otherHalf?.changed &&
          phrase`The plan changed ${listed(otherHalf.changed)} in resources of this type; Terraform's own output marks what forced the replacement.`,
        rivals &&
          phrase`${beside}, so speeding up this alone would save ${rivals.savingMs ? `only ${roughly(rivals.savingMs)}` : "nothing"}.`,
      ],
    };
  },

  chain: ({ resources, first, last, orderInferred, longest, work }, { time, timeOf }) => ({
    title: phrase`A chain of ${resources} resources, each ${orderInferred ? "starting after" : "waiting on"} the one before, took ${time}`,
    details: [
      phrase`It runs from ${code(first)} to ${code(last)}; ${nameResource(longest)} is the longest, at ${timeOf(longest.ms)}.`,
      describeWork(work),
    ],
  }),

  queueing: ({ slots, load, advised }, { stakeMs, wholeMs, about }) => ({
    title: phrase`Waiting for ${parallelismOf(slots)} cost ${roughly(stakeMs, wholeMs)}`,
    details: [describeLoad(load)],
    advice: adviseOnSlots(advised, about),
  }),

  inferred_queue: ({ slots, load, callsNoApi }, { took, upTo }) => ({
    title: phrase`Working through ${counted(load.resources, "resource")}, ${slots} at a time, ${took}`,
    details: [
      describeLoad(load),
      callsNoApi &&
        phrase`These call no API, so unless they have provisioners the time is Terraform's own, most likely in saving the state after each.`,
    ],
    advice: phrase`If the API allows it, a higher ${code("-parallelism")} saves ${upTo}. A log at ${TRACE} would tell how high.`,
  }),

  refresh: ({ type, resources, mostlyIn, meanMs, slots, busiest, advised, refreshMs }, { took, wholeMs, about }) => ({
    title: phrase`${DOING[mostlyIn]} ${counted(resources, mostlyIn === "read" ? "data source" : "resource")} of type ${code(type)} ${took}`,
    details: [
      phrase`Each took ${duration(meanMs)} on average, ${slots} at a time.`,
      describeBusiest(busiest),
      advised &&
        refreshMs &&
        phrase`${code("-refresh=false")} would save ${roughly(refreshMs, wholeMs)} over all types, but misses drift.`,
    ],
    advice: adviseOnSlots(advised, about) || adviseOnRefresh(about),
  }),
} satisfies Partial<Wordings<RuleId>>;
