// Resources that `replace_triggered_by` or `-replace` replaced, put down to the change that began it.

import { parseName, REPLACE_FLAG } from "@tfwalk/log/names";
import { changesResources } from "@tfwalk/model";
import { greatest, groups, min, sort, sum } from "d3-array";
import { asSource } from "../measure/source.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { addressOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { advise, defineRule, type Evidence } from "./rule.ts";
import { namesOf } from "./shared/names.ts";

/** Each costs a replay. */
const TRIED = 3;

const triggerOf = (span: TreeSpan) => textOf(span, "terraform.replace_triggered_by");

/** By block: what its replacement goes back to, through any others that were forced too. */
function originsOf(forced: TreeSpan[]): Map<string, string> {
  const origins = new Map(forced.map((span) => [parseName(addressOf(span)).block, triggerOf(span) ?? ""]));
  for (const [block, trigger] of origins) {
    const passed = new Set([block]);
    let origin = trigger;
    for (let at = parseName(origin).block; origins.has(at) && !passed.has(at); at = parseName(origin).block) {
      passed.add(at);
      origin = origins.get(at) ?? origin;
    }
    for (const each of passed) origins.set(each, origin);
  }
  return origins;
}

function find({ run, estimated, configuration }: Evidence) {
  const apply = run.walks.findLast((walk) => changesResources(walk.name));
  const forced = apply?.resources.filter(triggerOf) ?? [];
  const origins = originsOf(forced);
  const byOrigin = groups(forced, (span) => origins.get(parseName(addressOf(span)).block) ?? "");
  return sort(byOrigin, ([, members]) => -sum(members, lengthOf))
    .slice(0, TRIED)
    .map(([trigger, members]) => {
      const indirect = members.find((span) => parseName(triggerOf(span) ?? "").block !== parseName(trigger).block);
      const direct = members.filter((span) => parseName(triggerOf(span) ?? "").block === parseName(trigger).block);
      const requested = trigger === REPLACE_FLAG;
      const block = requested ? undefined : min(direct, (span) => parseName(addressOf(span)).block);
      const lifecycle = block === undefined ? undefined : configuration?.fileLineOfArgument(block, "lifecycle");
      const stakeMs = toMs(Math.min(savedIfInstantUs(run, members), coveredUs(members)));
      return {
        facts: {
          trigger,
          requested: requested || undefined,
          direct: namesOf(new Set(direct.map((span) => parseName(addressOf(span)).block))),
          replaced: namesOf(new Set(sort(members, (span) => span.startUs).map(addressOf))),
          replacedMs: toMs(coveredUs(members)),
          indirect: indirect && { address: addressOf(indirect), trigger: triggerOf(indirect) ?? "" },
        },
        stakeMs,
        advice: block === undefined ? undefined : advise("narrow_replace_trigger", stakeMs, block),
        source: lifecycle && !lifecycle.downloaded ? asSource(lifecycle) : undefined,
        estimated,
        span: direct.find((span) => parseName(addressOf(span)).block === block) ?? greatest(members, lengthOf),
        affected: new Set(members),
      };
    });
}

export const forcedReplacement = defineRule({ id: "forced_replacement", kind: "forced_replacement", find });
