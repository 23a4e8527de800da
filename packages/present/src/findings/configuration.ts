// What the way in which a configuration is written costs.

import type { Cuts, FactsOf, Names, RuleId, sizeOf } from "@tfwalk/analysis/rules";
import { code, counted, duration, joined, type Phrase, percent, phrase, roughly } from "@tfwalk/model/phrase";
import { groups } from "d3-array";
import { describeBusiest } from "./spans.ts";
import { listed, type Maybe, PARALLELISM, sentences, TRACE, type Wordings } from "./wording.ts";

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
    commonest && phrase`In all, ${commonest.count} are ${commonest.kind}s.`,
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
  const { best, rival, tangled } = cuts ?? {};
  const half = largest?.instances ? phrase`the instances of ${code(largest.call)}` : "the configuration";
  return sentences(
    best
      ? phrase`Move ${code(best.call)} to a state of its own to save ${saving}. ${describeCrossing(best)}`
      : phrase`Split ${half} evenly between two states to save ${saving} in each.`,
    rival &&
      phrase`Moving ${code(rival.call)} would save ${roughly(rival.savingMs)}, ${rival.usedBy.count > 0 ? phrase`but it is used by ${listed(rival.usedBy)}` : "and nothing refers to it"}.`,
    tangled && phrase`${code(tangled)} costs more, but cannot move alone, since references run both to it and from it.`,
    (kind === "variable" || kind === "output") &&
      phrase`Terraform handles each ${kind} by itself, so it also helps to pass one map between modules in place of many ${kind}s.`,
  );
}

function describeDoubts({ keys, variables }: { keys: boolean; variables: boolean }): Phrase {
  const settle = phrase`point ${code("--chdir")} at the configuration to be sure.`;
  if (keys)
    return phrase`The log shows the wait but not its cause, and a ${code("for_each")} or ${code("count")} could cause it too; ${settle}`;
  return sentences(
    phrase`The ${DEPENDS_ON} is inferred: the log shows the wait, and no ${code("count")} or ${code("for_each")} that could cause it.`,
    variables && phrase`An input that refers to the other module would keep the wait; ${settle}`,
  );
}

function adviseOnRemoval(waiters: Names, saving: string, awaited?: Names): Phrase {
  const unless =
    waiters.count === 1 && awaited
      ? phrase`${listed(waiters)} relies on something in ${listed(awaited)}`
      : phrase`${waiters.count > 1 ? "one of them" : "it"} relies on something`;
  return phrase`Remove the ${DEPENDS_ON} of ${listed(waiters)} to save ${saving}. That is safe unless ${unless} that it does not reference; if so, keep it only on the resources that do.`;
}

type Costs = FactsOf<"evaluation">["costs"];

/** For each thing that an expression can be seen to do: what that is, and what to do instead. */
const COSTS: Record<NonNullable<Costs>[number]["is"], (names: Phrase) => [does: Phrase, instead: Phrase]> = {
  files: (names) => [
    phrase`reads files with ${names}`,
    phrase`match fewer files, or hash one file that stands for them, such as a lock file`,
  ],
  bcrypt: (names) => [
    phrase`calls ${names}, which is slow by design`,
    phrase`hash the value once and store the result`,
  ],
  pairs: (names) => [
    phrase`calls ${names}, which works through every pair of elements`,
    phrase`give ${names} fewer elements`,
  ],
  search_in_loop: (names) => [
    phrase`searches a list with ${names} inside a loop`,
    phrase`look values up in a map that is built once`,
  ],
  nested_loops: () => [
    phrase`has nested loops`,
    phrase`replace the inner loop with a lookup in a map that is built once`,
  ],
};

const wordCosts = (costs: Costs) =>
  groups(costs ?? [], ({ is }) => is).map(([is, same]) =>
    COSTS[is](
      joined(
        same.flatMap((cost) => ("name" in cost ? code(cost.name) : [])),
        " and ",
      ),
    ),
  );

const EXPRESSIONS: Record<FactsOf<"evaluation">["expression"], (block: Phrase) => Phrase> = {
  value: (block) => block,
  validation: (block) => phrase`the validation of ${block}`,
  arguments: (block) => phrase`the arguments of ${block}`,
  block_arguments: (block) => phrase`the arguments of ${block}, such as its ${code("for_each")},`,
  for_each: (block) => phrase`the ${code("for_each")} of ${block}`,
  count: (block) => phrase`the ${code("count")} of ${block}`,
};

export const CONFIGURATION = {
  depends_on({ waiters, graph }, { stakeMs, wholeMs, about, upTo }) {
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
      title: phrase`${DEPENDS_ON} ${doubts?.keys ? "probably " : ""}makes ${what}, which costs ${isBound ? atMost : roughly(stakeMs, wholeMs)}`,
      details: [
        waiters.count > 1 && phrase`${joined(each)}${more}.`,
        untargeted &&
          phrase`It also brings ${listed(untargeted)} into the run, which ${code("-target")} would otherwise leave out.`,
        doubts && describeDoubts(doubts),
      ],
      advice: adviseOnRemoval(waiters, isBound ? upTo : about, first.awaited),
    };
  },

  deferred_read({ block, changed, replaced, changedMs, dependsOn, refersDirectly }, { upTo }) {
    const direct = refersDirectly
      ? phrase`It refers directly to a resource with changes pending.`
      : phrase`It depends on a resource with changes pending, through ${DEPENDS_ON} or a direct reference.`;
    const remedy = dependsOn
      ? phrase`remove the ${DEPENDS_ON} of ${code(dependsOn.waiter)}`
      : phrase`remove any ${DEPENDS_ON} from it, and refer to the resource through a local`;
    return {
      title: phrase`${code(block)} was deferred until apply, which may be why ${listed(changed, 1)} ${changed.count > 1 ? "were" : "was"} ${replaced ? "replaced" : "updated"}, taking ${duration(changedMs)}`,
      details: [
        dependsOn
          ? phrase`${code(dependsOn.waiter)} has a ${DEPENDS_ON}${dependsOn.inferred ? " (inferred from its wait)" : ""} on ${listed(dependsOn.awaited)}, and a dependency had changes pending.`
          : direct,
        phrase`So its values were unknown in the plan. If the plan shows ${code("(known after apply)")} for what changes there, this is the cause; the log does not say.`,
      ],
      advice: phrase`If ${code(block)} does not need the pending changes, ${remedy}, so that it is read in the plan. That saves ${upTo}.`,
    };
  },

  repeated_read: ({ dataSource, module, reads, meanMs, busiest }, { time, about }) => ({
    title: phrase`${code(dataSource)} was read ${reads} times, once for ${module ? phrase`each instance of ${code(module)}` : "each module that declares it"}, which cost ${time}`,
    details: [phrase`Each read took ${duration(meanMs)} on average.`, describeBusiest(busiest)],
    advice: phrase`Read ${code(dataSource)} once outside ${module ? code(module) : "the modules"} and pass the value in, if every read has the same arguments. That would save ${about}.`,
  }),

  evaluation({ block, expression, walks, inFunctions, replayed, costs }, { took, about, upTo }) {
    const [subject, seen] = [EXPRESSIONS[expression](code(block)), wordCosts(costs)];
    const saves = phrase`If it took no time, that would save ${replayed ? about : upTo}.`;
    const times = walks.map(
      ({ walk, ms, instances }) =>
        phrase`${duration(ms)} in ${code(walk)}${instances > 1 ? `, over ${counted(instances, "instance")} of its module` : ""}`,
    );
    return {
      title: phrase`Evaluating ${subject} ${took}`,
      details: [
        (walks.length > 1 || (walks[0]?.evaluations ?? 0) > 3) && phrase`It took ${joined(times, "; ")}.`,
        inFunctions
          ? phrase`Most of that was in a provider's functions.`
          : phrase`This is Terraform working out an expression, with no provider involved.`,
        seen.length > 0 &&
          phrase`It ${joined(
            seen.map(([does]) => does),
            ", and ",
          )}.`,
        !costs &&
          !inFunctions &&
          phrase`The log does not say what it does; point ${code("--chdir")} at the configuration.`,
      ],
      advice:
        seen.length > 0
          ? phrase`In ${subject}${expression === "block_arguments" ? "" : ","} ${joined(
              seen.map(([, instead]) => instead),
              "; and ",
            )}. ${saves}`
          : phrase`Simplify ${subject} or compute the value outside Terraform and pass it in. ${saves}`,
    };
  },

  own_work(
    { walk, percent: share, vertices, resources, holdsSaves, size, cuts, heaviest, growth },
    { stakeMs, wholeMs, about },
  ) {
    const filled = phrase`was ${share}% of the ${code(walk)} phase`;
    const rose =
      growth &&
      phrase`Its cost for each resource rose from ${duration(growth.earlyMs)} to ${duration(growth.lateMs)} as the state grew.`;
    if (size) {
      return {
        title: phrase`Working through a graph of ${counted(vertices, "object")} took ${duration(stakeMs)}, ${percent(stakeMs, wholeMs)} of the run`,
        details: [
          ...describeSize(size),
          phrase`Terraform's own work on them, outside any provider call${holdsSaves ? " but with any saving of state" : ""}, ${filled}; a higher ${PARALLELISM} does not speed it up.`,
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
        phrase`It ${filled}. This is evaluating arguments and comparing values${holdsSaves ? ", or saving state" : ""}, which a higher ${PARALLELISM} does not speed up.`,
        rose,
      ],
    };
  },

  graph_build: ({ graphs, transform, vertices, edges, size, cuts }, { took, about }) => ({
    title: phrase`Building ${graphs > 1 ? counted(graphs, "graph") : "the graph"} ${took}`,
    details: [
      transform && phrase`The slowest transform was ${code(transform.name)}, with ${duration(transform.ms)} of that.`,
      vertices &&
        phrase`The largest graph began with ${counted(vertices, "object")}${edges ? ` and ${counted(edges, "dependency", "dependencies")}` : ""}.`,
      ...describeSize(size),
    ],
    advice: size && adviseOnSize(size, cuts, about),
  }),
} satisfies Partial<Wordings<RuleId>>;
