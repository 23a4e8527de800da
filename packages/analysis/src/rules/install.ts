// What `init` waited for: a provider, a module or a registry.

import { greatest, groups, sort } from "d3-array";
import { declaredAt } from "../measure/source.ts";
import { callsOf } from "../measure/totals.ts";
import { isRegistryCall } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { type RunTree, stepsOf } from "../run/run-tree.ts";
import { isUnfinished, type TreeSpan, textOf } from "../run/span-tree.ts";
import { advise, defineRule, type Match, onlyOne } from "./rule.ts";
import { installOf } from "./shared/activity.ts";
import { type Names, namesOf, timed } from "./shared/names.ts";

type Facts =
  | ({ of: "provider" | "module"; cache?: "set" | "unset" } & ReturnType<typeof downloadsOf>)
  | { of: "registry"; count: number; hosts: Names; slowest: ReturnType<typeof timed>; tool?: string };

const REMEDIES = { provider: "cache_providers", module: "cache_modules", registry: "mirror_providers" } as const;

const hostOf = (span: TreeSpan) => textOf(span, "server.address");

function downloadsOf(steps: TreeSpan[], longest: TreeSpan) {
  const others = steps.filter((step) => step.name !== longest.name);
  const standsOut = lengthOf(longest) >= coveredUs(steps) * 0.8;
  const request = greatest(callsOf(longest.children), lengthOf);
  return {
    count: new Set(steps.map(({ name }) => name)).size,
    longest: { ...installOf(longest), ms: toMs(lengthOf(longest)), standsOut },
    host: (request && hostOf(request)) ?? hostOf(longest),
    request: request && lengthOf(request) >= lengthOf(longest) / 2 ? timed(request) : undefined,
    othersMs: standsOut && coveredUs(others) >= lengthOf(longest) / 50 ? toMs(coveredUs(others)) : undefined,
  };
}

/** Only a trace-level log tells, and only once a download has ended. */
function cacheOf(run: RunTree) {
  if (run.span.attributes["terraform.plugin_cache"]) return "set";
  const isTrace = textOf(run.span, "terraform.log.level") === "trace";
  return isTrace && !stepsOf(run, "provider_install").every(isUnfinished) ? "unset" : undefined;
}

function factsOf(run: RunTree, of: Facts["of"], spans: TreeSpan[], longest: TreeSpan): Facts {
  if (of !== "registry")
    return { of, ...downloadsOf(spans, longest), cache: of === "provider" ? cacheOf(run) : undefined };
  const hosts = sort(groups(spans, hostOf), ([, each]) => -coveredUs(each))
    .filter(([, each]) => coveredUs(each) >= coveredUs(spans) / 10)
    .flatMap(([host]) => host ?? []);
  const tool = textOf(run.span, "terraform.tool");
  return { of, count: spans.length, hosts: namesOf(hosts), slowest: timed(longest), tool };
}

export const install = defineRule({
  id: "install",
  kind: "phase",
  find: ({ run, configuration }) =>
    (["provider", "module", "registry"] as const).flatMap((of): Match<Facts>[] => {
      const spans =
        of === "registry"
          ? run.ofType("http").filter((span) => isRegistryCall(run, span))
          : stepsOf(run, `${of}_install`);
      const span = greatest(spans, lengthOf);
      if (!span) return [];
      const stakeMs = toMs(coveredUs(spans));
      const facts = factsOf(run, of, spans, span);
      const advice = advise(
        facts.of === "provider" && facts.cache === "set" ? "keep_provider_cache" : REMEDIES[of],
        stakeMs,
      );
      const source = declaredAt(configuration, textOf(span, "terraform.module"));
      return [{ facts, part: "install", stakeMs, advice, estimated: run.coarse, span, source }];
    }),
  identity: onlyOne,
});
