// What the way in which a configuration is written costs.

import type { Cuts, FactsOf, Names, RuleId, sizeOf } from "@tfwalk/analysis/rules";
import { code, counted, duration, joined, type Phrase, percent, phrase, roughly } from "@tfwalk/model/phrase";
import { describeBusiest } from "./spans.ts";
import { listed, type Maybe, sentences, TRACE, type Wordings } from "./wording.ts";

type Size = ReturnType<typeof sizeOf>;

const DEPENDS_ON = code("depends_on");

function describeSize(size: Size | undefined): Maybe[] {
  if (!size) return [];
  const { heavy, spread, commonest } = size;
  const shares = heavy.map(
    ({ call, vertices, instances }) =>
      phrase`${code(call)} has ${vertices} of them${instances === undefined ? "" : `, over ${counted(instances, "module instance")}`}`,
  );
  return [
    shares.length > 0 && phrase`${joined(shares, "; ")}.`,
    spread &&
      phrase`They are spread over ${counted(spread.modules, "module")}; the largest, ${code(spread.largest)}, has ${spread.vertices}.`,
    commonest && phrase`${commonest.count} are ${commonest.kind}s.`,
  ];
}

function describeCrossing({ usedBy, uses }: Cuts["best"]): Phrase {
  const remote = code("terraform_remote_state");
  if (usedBy.count > 0)
    return phrase`${listed(usedBy)} ${usedBy.count > 1 ? "refer" : "refers"} to it, and would need those values from ${remote} or a data source.`;
  return uses.count > 0
    ? phrase`Nothing else refers to it. It refers to ${listed(uses)}, and would need those values from ${remote} or a data source.`
    : phrase`No reference crosses between it and the rest.`;
}

function adviseOnSize({ heavy: [largest], commonest }: Size, cuts: Cuts | undefined, saving: string): Phrase {
  const kind = commonest?.kind;
  const { best, rival } = cuts ?? {};
  const half = largest?.instances ? phrase`the instances of ${code(largest.call)}` : "the configuration";
  return sentences(
    best
      ? phrase`Move ${code(best.call)} to a state of its own to save ${saving}. ${describeCrossing(best)}`
      : phrase`Split ${half} evenly between two states to save each ${saving}.`,
    rival &&
      phrase`Moving ${code(rival.call)} would save ${roughly(rival.savingMs)}, ${rival.usedBy.count > 0 ? phrase`but it is used by ${listed(rival.usedBy)}` : "and nothing refers to it"}.`,
    (kind === "variable" || kind === "output") &&
      phrase`Each ${kind} is a vertex, so it also helps to pass one object between modules in place of many ${kind}s.`,
  );
}

function describeDoubts({ keys, variables }: { keys: boolean; variables: boolean }): Phrase {
  const settle = phrase`${code("--chdir")} with the configuration settles it.`;
  if (keys)
    return phrase`The log shows the wait but not the argument, and a ${code("for_each")} or ${code("count")} could cause it too; ${settle}`;
  return sentences(
    phrase`The argument is inferred: the log shows the wait, and no ${code("count")} or ${code("for_each")} that could cause it.`,
    variables && phrase`A variable that refers to the other side would keep the wait; ${settle}`,
  );
}

function adviseOnRemoval({ count }: Names, saving: string): Phrase {
  const [one, them] = count > 1 ? ["Each", "them"] : ["It", "it"];
  return phrase`Removing ${them} would save ${saving}. ${one} can go only if what waits needs nothing of the other side but the values that it refers to. If it needs more, give the ${DEPENDS_ON} to only the resources that do.`;
}

const EXPRESSIONS: Record<FactsOf<"evaluation">["expression"], (block: Phrase) => Phrase> = {
  value: (block) => block,
  validation: (block) => phrase`the validation of ${block}`,
  arguments: (block) => phrase`the arguments of ${block}`,
  block_arguments: (block) => phrase`the arguments of ${block}, such as its ${code("for_each")},`,
  for_each: (block) => phrase`the ${code("for_each")} of ${block}`,
  count: (block) => phrase`the ${code("count")} of ${block}`,
};

export const CONFIGURATION = {
  depends_on({ waiters, graph }, { stakeMs, about, upTo }) {
    const atMost = `up to ${duration(stakeMs)}`;
    if (!graph?.waits[0]) {
      return {
        title: phrase`${DEPENDS_ON} holds back ${listed(waiters)}, which costs ${atMost}`,
        details: [phrase`The order is inferred, as the log has no graph; ${TRACE} would settle it.`],
        advice: adviseOnRemoval(waiters, upTo),
      };
    }
    const { waits, waiterIsModule, blocks, allModules, untargeted, doubts } = graph;
    const [first, isBound] = [graph.waits[0], doubts?.keys || doubts?.variables];
    const each = waits.map(
      ({ waiter, awaited }, at) => phrase`${code(waiter)} ${at === 0 ? "waits " : ""}for ${listed(awaited)}`,
    );
    const more = waiters.count > waits.length ? `, and ${waiters.count - waits.length} more likewise` : "";
    const what =
      waiters.count > 1
        ? `${counted(blocks, allModules ? "module" : "block")} run in turn`
        : phrase`${waiterIsModule ? "all of " : ""}${code(first.waiter)} wait for ${listed(first.awaited)}`;
    return {
      title: phrase`${DEPENDS_ON} ${doubts?.keys ? "probably " : ""}makes ${what}, which costs ${isBound ? atMost : roughly(stakeMs)}`,
      details: [
        waiters.count > 1 && phrase`${joined(each)}${more}.`,
        untargeted &&
          phrase`It also brings ${listed(untargeted)} into the run, which ${code("-target")} would otherwise leave out.`,
        doubts && describeDoubts(doubts),
      ],
      advice: adviseOnRemoval(waiters, isBound ? upTo : about),
    };
  },

  deferred_read({ block, changed, replaced, changedMs, dependsOn, refersDirectly }, { upTo }) {
    const direct = refersDirectly
      ? phrase`It refers directly to a resource with changes pending.`
      : phrase`It has a ${DEPENDS_ON}, or refers directly to a resource, with changes pending.`;
    const remedy = dependsOn
      ? phrase`take it out from under the ${DEPENDS_ON}`
      : phrase`drop any ${DEPENDS_ON}, and refer to the resource through a local`;
    return {
      title: phrase`${code(block)} was deferred until apply, which may be why ${listed(changed, 1)} ${changed.count > 1 ? "were" : "was"} ${replaced ? "replaced" : "updated"}, taking ${duration(changedMs)}`,
      details: [
        dependsOn
          ? phrase`${code(dependsOn.waiter)} has a ${DEPENDS_ON}${dependsOn.inferred ? " (inferred from its wait)" : ""} on ${listed(dependsOn.awaited)}, and a dependency had changes pending.`
          : direct,
        phrase`So its values were unknown in the plan. If the plan shows ${code("(known after apply)")} for what changes there, this is the cause; the log does not say.`,
      ],
      advice: phrase`If the read does not need those changes, ${remedy}, so that it is read in the plan. That saves ${upTo}.`,
    };
  },

  repeated_read: ({ dataSource, module, reads, meanMs, busiest }, { time, about }) => ({
    title: phrase`${code(dataSource)} was read ${reads} times, once for ${module ? phrase`each instance of ${code(module)}` : "each module that declares it"}, which cost ${time}`,
    details: [phrase`Each read took ${duration(meanMs)} on average.`, describeBusiest(busiest)],
    advice: phrase`If they all have the same arguments, read it once outside the module and pass the value in. That would save ${about}.`,
  }),

  evaluation({ block, expression, walks, inFunctions, replayed }, { took, about, upTo }) {
    const times = walks.map(
      ({ walk, ms, instances }) =>
        phrase`${duration(ms)} in the ${code(walk)} walk${instances > 1 ? `, over ${counted(instances, "instance")} of its module` : ""}`,
    );
    return {
      title: phrase`Evaluating ${EXPRESSIONS[expression](code(block))} ${took}`,
      details: [
        (walks.length > 1 || (walks[0]?.evaluations ?? 0) > 3) && phrase`It took ${joined(times, "; ")}.`,
        inFunctions
          ? phrase`Most of that was in a provider's functions.`
          : phrase`This is Terraform working out an expression, with no provider involved.`,
      ],
      advice: phrase`If it took no time, that would save ${replayed ? about : upTo}. Look for nested loops over a large collection: a lookup in a map that is built once can replace the inner one.`,
    };
  },

  own_work(
    { walk, percent: share, vertices, resources, holdsSaves, size, cuts, heaviest, growth },
    { stakeMs, wholeMs, about },
  ) {
    const filled = phrase`filled ${share}% of the ${code(walk)} walk`;
    const rose =
      growth &&
      phrase`Its cost for each resource rose from ${duration(growth.earlyMs)} to ${duration(growth.lateMs)} as the state grew.`;
    if (size) {
      return {
        title: phrase`Walking a graph of ${counted(vertices, "vertex", "vertices")} took ${duration(stakeMs)}, ${percent(stakeMs, wholeMs)} of the run`,
        details: [
          ...describeSize(size),
          phrase`Terraform's own work on them, outside any provider call${holdsSaves ? " but with any saving of state" : ""}, ${filled}; more slots do not speed it up.`,
          rose,
        ],
        advice: adviseOnSize(size, cuts, about),
      };
    }
    const instances = heaviest && heaviest.instances > 1 ? `${counted(heaviest.instances, "instance")} of ` : "";
    const what = heaviest ? phrase`${instances}${code(heaviest.block)}` : counted(resources, "resource");
    return {
      title: phrase`Terraform's own work on ${what}, outside any provider call, took ${duration(stakeMs)}`,
      details: [
        phrase`It ${filled}. This is evaluating arguments and comparing values${holdsSaves ? ", or saving state" : ""}, which more slots do not speed up.`,
        rose,
      ],
    };
  },

  graph_build: ({ graphs, transform, vertices, edges, size, cuts }, { took, about }) => ({
    title: phrase`Building ${graphs > 1 ? counted(graphs, "graph") : "the graph"} ${took}`,
    details: [
      transform && phrase`The slowest transform was ${code(transform.name)}, with ${duration(transform.ms)} of that.`,
      vertices &&
        phrase`The largest graph has ${counted(vertices, "vertex", "vertices")}${edges ? ` and ${counted(edges, "edge")}` : ""}.`,
      ...describeSize(size),
    ],
    advice: size && adviseOnSize(size, cuts, about),
  }),
} satisfies Partial<Wordings<RuleId>>;
