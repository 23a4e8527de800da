import { greatest, groups, sum } from "d3-array";
import { code, counted, duration, joined, type Phrase, phrase } from "../format/phrase.ts";
import { callsOf, countLaunches, initsOf, providerOf } from "../measure/totals.ts";
import type { Finding } from "../report-types.ts";
import { coveredUs, lengthOf, merge, subtract, toMs } from "../run/intervals.ts";
import { descendants, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { boundedAdvice, type Candidate, type Evidence, replayedAdvice, sentences } from "./candidate.ts";
import { sourceOf } from "./source.ts";
import { timeOf } from "./wording.ts";

/** Calls that a provider makes as it is configured, and the arguments that turn them off. */
const SKIPPABLE = [
  {
    provider: "aws",
    call: /GetCallerIdentity|^IAM\.(GetUser|ListRoles)/,
    settings: ["skip_credentials_validation = true", "skip_requesting_account_id = true"],
    cost: "Some ARNs then lack the account's id.",
  },
  {
    provider: "aws",
    call: /^(ec2)?imds|169\.254\.169\.254/i,
    settings: ["skip_metadata_api_check = true"],
    cost: "The instance's own role can then not be used.",
  },
];

const aliasOf = (init: TreeSpan) => textOf(init, "terraform.provider.alias");
const isConfigure = (span: TreeSpan) => textOf(span, "terraform.provider.phase") === "configure";
const MANY_ALIASES = 3;

/** `inits` are those of the slowest one's provider. */
function advise(evidence: Evidence, slowest: TreeSpan, inits: TreeSpan[], call?: TreeSpan): Finding["advice"] {
  const { run, partsMs, configuration } = evidence;
  const provider = providerOf(slowest);
  const aliases = new Set(inits.flatMap((init) => aliasOf(init) ?? [])).size;
  const inRegion = provider === "aws" && Number.parseInt(textOf(slowest, "terraform.provider.version") ?? "", 10) >= 6;
  const fewer = sentences(
    phrase`Each of the ${aliases} aliases is a process of its own in every walk, so fewer aliases start sooner.`,
    inRegion && phrase`A resource's ${code("region")} argument can replace one that differs only in region.`,
  );
  const skippable = SKIPPABLE.find((each) => each.provider === provider && call && each.call.test(call.name));
  const present = configuration?.skipArguments(slowest.parent?.name ?? "") ?? [];
  if (skippable && !skippable.settings.every((setting) => present.some((name) => setting.startsWith(name)))) {
    const skipped = (init: TreeSpan) => callsOf(descendants(init)).filter(({ name }) => skippable.call.test(name));
    const changesUs = new Map(inits.map((init) => [init.parent as TreeSpan, -coveredUs(skipped(init))]));
    const savingMs = toMs(-effectUs(run, changesUs));
    const word = (saving: string) =>
      sentences(
        phrase`${joined(skippable.settings.map(code), " and ")} would leave out ${code(call?.name ?? "")} and save ${saving}. ${skippable.cost}`,
        aliases >= MANY_ALIASES && fewer,
      );
    return replayedAdvice(savingMs, word) ?? boundedAdvice(toMs(coveredUs(inits.flatMap(skipped))), word);
  }
  if (
    provider === "azurerm" &&
    slowest.children.some((each) => isConfigure(each) && lengthOf(each) >= lengthOf(slowest) / 2)
  ) {
    const configuringMs = toMs(coveredUs(inits.flatMap((init) => init.children.filter(isConfigure))));
    return boundedAdvice(
      Math.min(configuringMs, partsMs.providerInit),
      (saving) =>
        phrase`If the subscription's resource providers are already registered, ${code('resource_provider_registrations = "none"')} (before 4.0, ${code("skip_provider_registration")}) saves ${saving}.`,
    );
  }
  if (aliases < MANY_ALIASES) return undefined;
  return boundedAdvice(partsMs.providerInit, (saving) => phrase`${fewer} That saves ${saving}.`);
}

export function findProviderInit(evidence: Evidence): Candidate[] {
  const { run, partsMs, critical, configuration } = evidence;
  const all = initsOf(run);
  const resources = merge(run.walks.flatMap((walk) => walk.resources));
  const heldUpUs = (init: TreeSpan) =>
    critical.has(init.parent as TreeSpan) ? lengthOf(init) : coveredUs(subtract([init], resources));
  const slowest = greatest(all, heldUpUs);
  if (!slowest) return [];
  const ifMuch = (span?: TreeSpan) => (span && lengthOf(span) >= lengthOf(slowest) / 3 ? span : undefined);
  const phase = ifMuch(greatest(slowest.children, lengthOf));
  const byOperation = groups(callsOf(descendants(slowest)), ({ name }) => name).map(([, calls]) => calls);
  const calls = greatest(byOperation, (each) => sum(each, lengthOf)) ?? [];
  // With its retries and the pauses between them.
  const call = ifMuch(calls[0] && { ...calls[0], endUs: (calls.at(-1) as TreeSpan).endUs });
  const timed = (span: TreeSpan) => phrase`${duration(toMs(lengthOf(span)))} in ${code(span.name)}`;
  const parts = [phase, call].flatMap((span) => (span ? timed(span) : []));
  const inside = parts.length > 0 ? phrase`: ${joined(parts, ", with ")}` : "";
  const launches = countLaunches(all);
  // Where one process serves every walk, the time is that of more starts than there were launches.
  const again = all.length > launches ? ` and ${counted(all.length - launches, "later configuration")}` : "";
  const details: Phrase[] = [
    all.length === 1
      ? phrase`It was ${code(slowest.name)}${inside}.`
      : phrase`The slowest was ${code(slowest.name)}, at ${timeOf(toMs(lengthOf(slowest)), run.coarse)}${inside}.`,
  ];
  const inits = all.filter((init) => providerOf(init) === providerOf(slowest));
  const alike = new Set(inits.filter((init) => lengthOf(init) >= lengthOf(slowest) / 2).map(({ name }) => name));
  alike.delete(slowest.name);
  if (alike.size > 0) details.push(phrase`${counted(alike.size, "other configuration")} of it took over half as long.`);
  const time = timeOf(partsMs.providerInit, run.coarse);
  return [
    {
      kind: "provider_init",
      part: "providerInit",
      stakeMs: partsMs.providerInit,
      title: phrase`Starting providers held the run up for ${time}, over ${counted(launches, "launch", "launches")}${again}`,
      details,
      advice: advise(evidence, slowest, inits, call),
      estimated: run.coarse,
      span: slowest,
      source: slowest.parent && sourceOf(configuration, slowest.parent),
    },
  ];
}
