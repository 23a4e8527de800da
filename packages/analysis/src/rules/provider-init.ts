// Starting providers, where nothing else could go on meanwhile.

import { greatest } from "d3-array";
import { statusOf } from "../measure/retries.ts";
import { sourceOf } from "../measure/source.ts";
import { callsOf, countLaunches, initsOf, providerOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, merge, subtract, toMs } from "../run/intervals.ts";
import { descendants, isInferred, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { advise, defineRule, type Evidence, onlyOne } from "./rule.ts";
import { timed } from "./shared/names.ts";
import { busiestOf } from "./shared/work.ts";

/** Calls that a provider makes as it is configured, and the arguments that turn them off. */
const SKIPPABLE = [
  {
    id: "skip_credentials_validation",
    provider: "aws",
    call: /GetCallerIdentity|^IAM\.(GetUser|ListRoles)/,
    settings: ["skip_credentials_validation", "skip_requesting_account_id"],
  },
  {
    id: "skip_metadata_api_check",
    provider: "aws",
    call: /^(ec2)?imds|169\.254\.169\.254/i,
    settings: ["skip_metadata_api_check"],
  },
] as const;

const isConfigure = (span: TreeSpan) => textOf(span, "terraform.provider.phase") === "configure";
const MANY_ALIASES = 3;

/** `inits` are those of the slowest one's provider. */
function remedyFor(evidence: Evidence, slowest: TreeSpan, inits: TreeSpan[], call?: TreeSpan) {
  const { run, partsMs, configuration } = evidence;
  const provider = providerOf(slowest);
  const count = new Set(inits.flatMap((init) => textOf(init, "terraform.provider.alias") ?? [])).size;
  const takesRegion =
    provider === "aws" && Number.parseInt(textOf(slowest, "terraform.provider.version") ?? "", 10) >= 6;
  const aliases = count >= MANY_ALIASES ? { count, takesRegion } : undefined;
  const found = SKIPPABLE.find((each) => each.provider === provider && call && each.call.test(call.name));
  // An API that does not answer this call would not answer the next one either. The metadata service is apart.
  const isAnswered = callsOf(descendants(slowest)).some((each) => (statusOf(each) ?? 500) < 400);
  const skippable = isAnswered || found?.id === "skip_metadata_api_check" ? found : undefined;
  const isSet = (setting: string) => configuration?.fileLineOfArgument(slowest.parent?.name ?? "", setting);
  if (skippable && !skippable.settings.every(isSet)) {
    const skipped = (init: TreeSpan) => callsOf(descendants(init)).filter(({ name }) => skippable.call.test(name));
    const changesUs = new Map(inits.map((init) => [init.parent as TreeSpan, -coveredUs(skipped(init))]));
    const replayed = advise(skippable.id, toMs(-effectUs(run, changesUs)));
    const advice = replayed ?? advise(skippable.id, toMs(coveredUs(inits.flatMap(skipped))));
    return { advice, aliases, skip: { settings: skippable.settings, replayed: replayed !== undefined } };
  }
  if (
    provider === "azurerm" &&
    !["resource_provider_registrations", "skip_provider_registration"].some(isSet) &&
    slowest.children.some((each) => isConfigure(each) && lengthOf(each) >= lengthOf(slowest) / 2)
  ) {
    const configuringMs = toMs(coveredUs(inits.flatMap((init) => init.children.filter(isConfigure))));
    return { advice: advise("skip_provider_registration", Math.min(configuringMs, partsMs.providerInit)), aliases };
  }
  return { advice: aliases && advise("fewer_aliases", partsMs.providerInit, provider), aliases };
}

function find(evidence: Evidence) {
  const { run, partsMs, critical, configuration } = evidence;
  if (partsMs.providerInit < evidence.enoughMs) return [];
  const all = initsOf(run);
  const resources = merge(run.walks.flatMap((walk) => walk.resources));
  const heldUpUs = (init: TreeSpan) =>
    critical.has(init.parent as TreeSpan) ? lengthOf(init) : coveredUs(subtract([init], resources));
  const slowest = greatest(all, heldUpUs);
  if (!slowest) return [];
  const ifMuch = (span?: TreeSpan) => (span && lengthOf(span) >= lengthOf(slowest) / 3 ? span : undefined);
  const phase = ifMuch(greatest(slowest.children, lengthOf));
  const loggedUs = coveredUs(slowest.children.filter((each) => !isInferred(each)));
  const calls = busiestOf(callsOf(descendants(slowest)));
  // With its retries and the pauses between them.
  const call = ifMuch(calls[0] && { ...calls[0], endUs: (calls.at(-1) as TreeSpan).endUs });
  const inits = all.filter((init) => providerOf(init) === providerOf(slowest));
  const alike = new Set(inits.filter((init) => lengthOf(init) >= lengthOf(slowest) / 2).map(({ name }) => name));
  alike.delete(slowest.name);
  const { advice, ...remedy } = remedyFor(evidence, slowest, inits, call);
  return [
    {
      facts: {
        provider: providerOf(slowest),
        launches: countLaunches(all),
        starts: all.length,
        slowest: timed(slowest),
        phase: phase && timed(phase),
        call: call && timed(call),
        unlogged: (!run.traced && loggedUs < lengthOf(slowest) / 2 && lengthOf(slowest) >= 1e6) || undefined,
        alike: alike.size,
        ...remedy,
      },
      part: "providerInit" as const,
      stakeMs: partsMs.providerInit,
      advice,
      estimated: run.coarse,
      span: slowest,
      source: slowest.parent && sourceOf(configuration, slowest.parent),
    },
  ];
}

export const providerInit = defineRule({
  id: "provider_init",
  kind: "provider_init",
  quotes: true,
  find,
  identity: onlyOne,
});
