// A log below trace level, or of providers alone, ties calls to a type of resource but to no instance.
import { flatGroup, greatest, sort } from "d3-array";
import { code, counted, duration, phrase } from "../format/phrase.ts";
import { callsOf, typeOf } from "../measure/totals.ts";
import { isLooseCall } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { isInferred, type TreeSpan } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { adviseOnRefresh, isRefresh } from "./refresh.ts";
import { describeBusiest, explainWork, tookOfRun } from "./wording.ts";

const SHOWN = 3;
const MANY = 10;

const readsData = (call: TreeSpan): boolean => call.name === "ReadDataSource";

function advise(call: TreeSpan, stakeMs: number): Candidate["advice"] {
  if (isRefresh(call)) return adviseOnRefresh(stakeMs, false);
  if (!readsData(call)) return undefined;
  return boundedAdvice(
    stakeMs,
    (saving) =>
      phrase`If these are one data source that each instance of a module reads again, read it once and pass the value in, to save ${saving}.`,
  );
}

export function findLooseCalls(evidence: Evidence): Candidate[] {
  const { run } = evidence;
  const resources = run.walks.flatMap((walk) => walk.resources);
  const alike = flatGroup(run.spans.filter(isLooseCall), typeOf, ({ name }) => name).map(([type, name, calls]) => ({
    type,
    name,
    calls,
    totalUs: coveredUs(calls),
  }));
  return sort(alike, ({ totalUs }) => -totalUs)
    .slice(0, SHOWN)
    .map(({ type, name, calls }) => {
      const stakeMs = toMs(coveredUs(subtract(calls, resources)));
      const longest = greatest(calls, lengthOf) as TreeSpan;
      const estimated = run.coarse || calls.some(isInferred);
      const what = calls.length > 1 ? phrase`${counted(calls.length, "call")} of ${code(name)}` : code(name);
      const noun = readsData(longest) ? "data source" : "resource";
      const whose = type ? phrase` for ${calls.length > 1 ? `${noun}s` : `a ${noun}`} of type ${code(type)}` : "";
      const stands = lengthOf(longest) >= coveredUs(calls) / 2;
      const longestTime = phrase`The longest, from line ${String(longest.line)}, took ${duration(toMs(lengthOf(longest)))}.`;
      // A request with no logged answer lasts until the walk goes on, which says little of one among many.
      const inside = callsOf(calls.flatMap((call) => call.children));
      const lacksEnds = calls.length > 1 && inside.length > 0 && inside.every(isInferred);
      const times = lacksEnds
        ? [phrase`The log shows when each began, the first at line ${String(calls[0]?.line)}, but not when it ended.`]
        : [
            ...(calls.length > 1 ? [longestTime] : []),
            ...(stands ? explainWork(longest) : describeBusiest(inside, calls)),
          ];
      return {
        kind: "provider_calls",
        stakeMs,
        title: phrase`${what}${whose} ${tookOfRun(evidence, stakeMs, estimated)}`,
        details: [
          ...times,
          run.traced && run.walks.length > 0
            ? phrase`The log ties this to no instance.`
            : phrase`${code("TF_LOG=trace")} would name the instance.`,
        ],
        advice: calls.length >= MANY ? advise(longest, stakeMs) : undefined,
        estimated,
        span: longest,
      };
    });
}
