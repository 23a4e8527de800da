// A log below trace level, or of providers alone, ties calls to a type of resource but to no instance.
import { flatGroup, greatest, sort } from "d3-array";
import { code, counted, duration, phrase } from "../format/phrase.ts";
import { callsOf, typeOf } from "../measure/totals.ts";
import { isLooseCall } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { isInferred, type TreeSpan } from "../run/span-tree.ts";
import type { Candidate, Evidence } from "./candidate.ts";
import { adviseOnRefresh, isRefresh } from "./refresh.ts";
import { describeBusiest, explainWork, tookOfRun } from "./wording.ts";

const SHOWN = 3;
const MANY = 10;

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
      const whose = type ? phrase` for ${calls.length > 1 ? "resources" : "a resource"} of type ${code(type)}` : "";
      const stands = lengthOf(longest) >= coveredUs(calls) / 2;
      const longestTime = phrase`The longest, from line ${String(longest.line)}, took ${duration(toMs(lengthOf(longest)))}.`;
      return {
        kind: "provider_calls",
        stakeMs,
        title: phrase`${what}${whose} ${tookOfRun(evidence, stakeMs, estimated)}`,
        details: [
          ...(calls.length > 1 ? [longestTime] : []),
          ...(stands ? explainWork(longest) : describeBusiest(callsOf(calls.flatMap((call) => call.children)), calls)),
          run.traced && run.walks.length > 0
            ? phrase`The log ties this to no instance.`
            : phrase`${code("TF_LOG=trace")} would name the instance.`,
        ],
        advice: calls.length >= MANY && isRefresh(longest) ? adviseOnRefresh(stakeMs, false) : undefined,
        estimated,
        span: longest,
      };
    });
}
