// Why some runs are slower than others: the one answer of a diff, a baseline and a trend. It needs no spans.

import { greatest, group, sort, sum } from "d3-array";
import type { Cause, CauseKind, RunDiff, VersionChange } from "../diff/diff-types.ts";
import { NOISE_SHARE, standsOut } from "../diff/noise.ts";
import { PART_LABELS } from "../measure/part-labels.ts";
import type { Part } from "../report-types.ts";
import { REFRESH } from "./activity.ts";
import { withMatchedKeys } from "./by-block.ts";
import { compareItems } from "./compare-items.ts";
import { memoryChange, providerIn } from "./memory.ts";
import type { ProfileFinding, RunProfile } from "./profile-types.ts";
import { differ, medianOf, type Sides, usualValue } from "./sides.ts";

type Read = (profile: RunProfile) => number | undefined;

/** A version is tied to a change by the runs next to it. One that came in ten runs later is not. */
const NEAREST = 3;

/** The parts of the wall time that are compared as they are. Prompts are no regression, and the rest have finer causes. */
const PLAIN_PARTS = [
  "startup",
  "install",
  "stateLock",
  "stateRead",
  "stateSave",
  "stateUnlock",
  "validate",
  "planRender",
  "remoteRun",
  "providerCalls",
  "otherWalks",
  "other",
] as const;

/** A cause leads a symptom that measures a little more. */
const CAUSE_WEIGHT = 1.25;

/** The parts of the wall time that are Terraform's own work. */
const CORE_PARTS = ["startup", "graphBuild", "other", "planRender", "evaluation"] as const;

const MAX_CAUSES = 30;

const changeIn = ({ before, after }: Sides, read: Read): number => medianOf(after, read) - medianOf(before, read);
const inParts = (parts: readonly Part[]) => (profile: RunProfile) => sum(parts, (part) => profile.partsMs[part]);
const walkingMs = inParts(["refresh", "changes", "providerCalls"]);
const providersOf = ({ before, after }: Sides) =>
  new Set([...before, ...after].flatMap((profile) => profile.providers.map((each) => each.name)));

function compareTimes(
  { before, after, noiseMs }: Sides,
  kind: CauseKind,
  name: string,
  read: (profile: RunProfile) => number,
): Cause[] {
  if (!differ(before.map(read), after.map(read), noiseMs)) return [];
  const [beforeMs, afterMs] = [medianOf(before, read), medianOf(after, read)];
  return [{ kind, name, effectMs: afterMs - beforeMs, beforeMs, afterMs }];
}

const countsOf = ({ before, after }: Sides, read: Read) => ({
  beforeCount: medianOf(before, read),
  afterCount: medianOf(after, read),
});

const sizesOf = (sides: Sides) => countsOf(sides, (profile) => profile.refreshed + profile.changed);

function compareParts(sides: Sides): Cause[] {
  const comparePart = (kind: CauseKind, part: Part) =>
    compareTimes(sides, kind, PART_LABELS[part], inParts([part])).map((cause) => ({ ...cause, part }));
  const inits = comparePart("provider_init", "providerInit").map((cause) => ({
    ...cause,
    name:
      greatest(
        providersOf(sides),
        (name) => changeIn(sides, (profile) => providerIn(profile, name)?.totalMs ?? 0) * cause.effectMs,
      ) ?? cause.name,
    ...countsOf(sides, (profile) => sum(profile.providers, (each) => each.launches)),
  }));
  // Below trace level there may be no resources to stand for the walks.
  const hasResources = (profiles: RunProfile[]) => medianOf(profiles, (profile) => profile.types.top.length) > 0;
  const walks: Part[] =
    hasResources(sides.before) && hasResources(sides.after)
      ? []
      : sides.likeForLike
        ? ["refresh"]
        : ["refresh", "changes"];
  // The state is saved as resources change, so more changes take more saves.
  const changed = countsOf(sides, (profile) => profile.changed);
  const savesAlike = !sides.likeForLike || changed.afterCount <= changed.beforeCount * 1.5 + 2;
  return [
    ...inits,
    ...comparePart("graph_build", "graphBuild"),
    ...[...PLAIN_PARTS, ...walks]
      .filter((part) => part !== "stateSave" || savesAlike)
      .flatMap((part) => comparePart("phase", part)),
  ];
}

/** `explainedMs` is what the resources' own times did to the walks, which changed by `walksMs`. */
function compareSlots(sides: Sides, walksMs: number, explainedMs: number): Cause[] {
  const slots = countsOf(sides, (profile) => profile.parallelism);
  if (slots.beforeCount === slots.afterCount) return [];
  const size = sizesOf(sides);
  if (size.beforeCount <= slots.beforeCount && size.afterCount <= slots.afterCount) return [];
  const isKnown = [...sides.before, ...sides.after].every((profile) => profile.queuedMs !== undefined);
  const effectMs = isKnown ? changeIn(sides, (profile) => profile.queuedMs) : walksMs - explainedMs;
  const fits = (slots.beforeCount - slots.afterCount) * effectMs > 0;
  return fits ? [{ kind: "parallelism", name: "-parallelism", effectMs, ...slots }] : [];
}

/** What is left of the change in the walks, once the resources' own times are allowed for. */
function compareShape(sides: Sides, walksMs: number, lists: Cause[][]): Cause[] {
  const sign = Math.sign(walksMs);
  const explainedMs = Math.max(0, ...lists.map((causes) => sign * sum(causes, (cause) => cause.effectMs)));
  const causes = compareSlots(sides, walksMs, sign * explainedMs);
  const restMs = sign * walksMs - explainedMs - Math.max(0, sign * (causes[0]?.effectMs ?? 0));
  const size = sizesOf(sides);
  const depth = countsOf(sides, (profile) => profile.depth);
  const isAlike = Math.abs(size.afterCount - size.beforeCount) <= size.beforeCount * NOISE_SHARE;
  const fits = depth.beforeCount * depth.afterCount > 0 && Math.sign(depth.afterCount - depth.beforeCount) === sign;
  // The order in which a queue is served moves a walk by up to a tenth, and changes its critical path too.
  const longerMs = Math.max(medianOf(sides.before, walkingMs), medianOf(sides.after, walkingMs));
  if (isAlike && fits && !sides.likeForLike && restMs >= longerMs * 2 * NOISE_SHARE)
    causes.push({ kind: "dependencies", name: "critical path", effectMs: sign * restMs, ...depth });
  return causes;
}

function compareFindings(sides: Sides): Cause[] {
  const all = [...sides.before, ...sides.after].flatMap((profile) => profile.findings);
  return [...group(all, (finding) => finding.cause?.key)].flatMap(([key, findings]) => {
    const { rule, cause, source } = findings.at(-1) as ProfileFinding;
    if (!cause) return [];
    const stakeMs = (profile: RunProfile) => profile.findings.find((each) => each.cause?.key === key)?.stakeMs ?? 0;
    return compareTimes(sides, rule as CauseKind, cause.name, stakeMs).map((each) => ({ ...each, source }));
  });
}

export function compareVersions(sides: Sides): VersionChange[] {
  const changeOf = (name: string, read: (profile: RunProfile) => string | undefined, workMs: Read): VersionChange[] => {
    const before = usualValue(sides.before.slice(-NEAREST), read);
    const after = usualValue(sides.after.slice(0, NEAREST), read);
    return before && after && before !== after ? [{ name, before, after, effectMs: changeIn(sides, workMs) }] : [];
  };
  const workOf = (name: string) => (profile: RunProfile) => {
    const initShare = (providerIn(profile, name)?.totalMs ?? 0) / (sum(profile.providers, (each) => each.totalMs) || 1);
    const own = profile.types.top.filter((type) => type.provider === name);
    return (profile.partsMs.providerInit ?? 0) * initShare + sum(own, (type) => type.wallMs);
  };
  const changes = [
    ...changeOf("core", (profile) => profile.core, inParts(CORE_PARTS)),
    ...[...providersOf(sides)].flatMap((name) =>
      changeOf(name, (profile) => providerIn(profile, name)?.version, workOf(name)).map((change) => {
        const of = (profiles: RunProfile[], version: string) =>
          profiles.filter((each) => providerIn(each, name)?.version === version);
        return {
          ...change,
          memory: memoryChange(name, of(sides.before, change.before), of(sides.after, change.after)),
        };
      }),
    ),
  ];
  const quiet = changes.map((each) => (Math.abs(each.effectMs) < sides.noiseMs ? { ...each, effectMs: 0 } : each));
  return sort(quiet, (each) => -Math.abs(each.effectMs));
}

const isOnOneSide = ({ beforeCount, afterCount }: Cause): boolean => beforeCount === 0 || afterCount === 0;
const ownChange = ({ beforeMs = 0, afterMs = 0 }: Cause): number => afterMs - beforeMs;

/** A type and its resources tell one story: the type's if many of them changed alike, and else that of the one that did. */
function withoutRepeats(resources: Cause[], types: Cause[]): Cause[] {
  const isOf = (resource: Cause, type: Cause) =>
    resource.type === type.name && (resource.activity === REFRESH) === (type.activity === REFRESH);
  const isOneOfMany = (resource: Cause, type: Cause) => {
    const { beforeCount = 0, afterCount = 0 } = type;
    const share = ownChange(resource) / ownChange(type);
    const isAlike = share > 0 && share < Math.min(0.4, 3 / Math.max(beforeCount, afterCount));
    const standsApart = isOnOneSide(resource) && Math.abs(afterCount - beforeCount) < 3;
    return isOf(resource, type) && isAlike && !standsApart && resource.effectMs / type.effectMs <= 1.25;
  };
  const many = new Set(types.filter((type) => resources.some((resource) => isOneOfMany(resource, type))));
  const single = resources.filter((resource) => ![...many].some((type) => isOneOfMany(resource, type)));
  const repeatsOne = (type: Cause) => single.some((each) => isOf(each, type) && each.effectMs / type.effectMs >= 0.8);
  return [...single, ...types.filter((type) => many.has(type) || !repeatsOne(type))];
}

/** One that went and one of its type that came, and takes as long, are the same work under a new name. */
function withoutRenamed(resources: Cause[]): Cause[] {
  const left = new Set(resources);
  const come = group(
    resources.filter((each) => each.beforeCount === 0),
    (each) => each.type,
  );
  for (const gone of resources.filter((each) => each.afterCount === 0)) {
    const twin = come
      .get(gone.type)
      ?.find((each) => left.has(each) && !standsOut(gone.beforeMs ?? 0, each.afterMs ?? 0, 0));
    if (twin) for (const each of [gone, twin]) left.delete(each);
  }
  return [...left];
}

export function compareProfiles(given: Sides): Pick<RunDiff, "causes" | "versions"> {
  const sides = withMatchedKeys(given);
  const walksMs = changeIn(sides, walkingMs);
  const matters = (cause: Cause) => Math.abs(cause.effectMs) >= sides.noiseMs;
  const resources = withoutRenamed(compareItems(sides, "resource", walksMs)).filter(matters);
  const types = compareItems(sides, "type", walksMs).filter(matters);
  const named = compareFindings(sides);
  const causes = [
    ...named,
    ...withoutRepeats(resources, types),
    // A provider also makes calls while it starts.
    ...compareItems(sides, "operation", walksMs + changeIn(sides, inParts(["providerInit"]))),
    ...compareParts(sides),
    ...compareShape(sides, walksMs, [resources, types]),
  ].filter(matters);
  // What made a run slower comes before what kept it from being slower still.
  const changeMs = changeIn(
    sides,
    inParts([...PLAIN_PARTS, "providerInit", "graphBuild", "evaluation", "refresh", "changes"]),
  );
  const way = Math.abs(changeMs) < sides.noiseMs ? 0 : Math.sign(changeMs);
  const ranked = sort(
    causes,
    (cause) => Math.sign(cause.effectMs) !== way,
    (cause) => -Math.abs(cause.effectMs) * (named.includes(cause) ? CAUSE_WEIGHT : 1),
  );
  return { causes: ranked.slice(0, MAX_CAUSES), versions: compareVersions(sides) };
}
