// Why a series changed, in sentences. What was measured is stated; that a version is to blame is left to the reader.
import type { Cause, VersionChange } from "@tfwalk/analysis/diff/diff-types";
import { areAlike } from "@tfwalk/analysis/diff/noise";
import type { TrendChange } from "@tfwalk/analysis/trends/trend-types";
import { counted, duration } from "@tfwalk/model/phrase";
import { sort } from "d3-array";
import { workSentence } from "./words.ts";

const CAUSES_TOLD = 3;
const VERSIONS_TOLD = 3;
/** A cause that explains less of the change is left to the JSON. */
const TOLD_SHARE = 0.15;

const DOING: Record<string, string> = {
  refresh: "refreshing",
  create: "creating",
  update: "updating",
  delete: "deleting",
  read: "reading",
  import: "importing",
};

const doing = ({ activity = "", name }: Cause): string => `${DOING[activity] ?? "working on"} ${name}`;

const SUBJECTS: Record<Cause["kind"], (cause: Cause) => string> = {
  resource: doing,
  type: (cause) => (cause.activity === "read" ? `reading data sources of type ${cause.name}` : doing(cause)),
  operation: ({ name }) => `among API calls, ${name}`,
  provider_init: ({ name }) => `starting providers, mainly ${name},`,
  graph_build: ({ name }) => name,
  phase: ({ name, part }) => (part === "otherWalks" || part === "other" ? `other work ${name}` : name),
  parallelism: ({ beforeCount, afterCount }) => `-parallelism went from ${beforeCount} to ${afterCount}, which likely`,
  dependencies: ({ beforeCount, afterCount }) =>
    `the critical path went from ${beforeCount} to ${counted(afterCount ?? 0, "resource")}, which likely`,
  evaluation: ({ name }) => `evaluating ${name}`,
  depends_on: ({ name }) => `the depends_on of ${name}`,
  deferred_read: ({ name }) => `deferring ${name} to apply`,
  repeated_read: ({ name }) => `reading ${name} repeatedly`,
  retries: ({ name }) => `retrying calls, mainly for ${name},`,
};

/** Whether there are more of them, or each takes longer. */
function detailOf({ kind, beforeMs = 0, afterMs = 0, beforeCount, afterCount, atMost }: Cause): string {
  if (atMost || (kind !== "type" && kind !== "operation" && kind !== "resource")) return "";
  if (!beforeCount || !afterCount) return beforeCount ? " (it is gone)" : " (it is new)";
  const [from, to] = [beforeMs / beforeCount, afterMs / afterCount];
  const details = [
    beforeCount === afterCount ? "" : `${beforeCount} → ${afterCount} ${kind === "operation" ? "calls" : "of them"}`,
    areAlike(from, to) ? "" : `${duration(from)} → ${duration(to)}${afterCount > 1 ? " each" : ""}`,
  ].filter(Boolean);
  return details.length > 0 ? ` (${details.join(", ")})` : "";
}

function clauseOf(cause: Cause): string {
  const { effectMs, kind, source } = cause;
  const place = source ? `, at ${source.file}:${source.line}` : "";
  const time = duration(Math.abs(effectMs));
  // A call is part of its resource's time, and must not read as something more.
  const cost =
    kind === "operation" ? `accounts for ${time} of the change` : `costs ${time} ${effectMs > 0 ? "more" : "less"}`;
  return `${SUBJECTS[kind](cause)} ${cost}${detailOf(cause)}${place}`;
}

const versionClause = ({ name, before, after }: VersionChange): string =>
  name === "core" ? `${before} was replaced by ${after}` : `${name} went from ${before} to ${after}`;

const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

export function reasonsOf({
  causes,
  versions,
  work,
  beforeMs,
  afterMs,
}: Omit<TrendChange, "text" | "reasons">): string[] {
  const changeMs = afterMs - beforeMs;
  const large = causes.filter((cause) => cause.effectMs / changeMs >= TOLD_SHARE);
  const isInToldType = ({ type }: Cause) => large.some((other) => other.kind === "type" && other.name === type);
  const chosen = large.filter((cause) => !isInToldType(cause)).slice(0, CAUSES_TOLD);
  const clauses = sort(chosen, ({ kind }) => kind === "operation").map(clauseOf);
  const told = versions.slice(0, VERSIONS_TOLD);
  const [linked, idle] = [true, false].map((wanted) =>
    told.filter(({ effectMs }) => effectMs / changeMs >= TOLD_SHARE === wanted).map(versionClause),
  ) as [string[], string[]];
  return [
    ...(work ? [workSentence(work)] : []),
    // A provider's name keeps its case, even at the start of a sentence.
    ...(linked.length > 0 ? [`${[linked.join(", "), ...clauses.splice(0, 1)].join("; ")}.`] : []),
    ...clauses.map(sentence),
    ...(large.length === 0 && !work?.explains ? ["No single thing accounts for much of it."] : []),
    ...idle.map((clause) => `At the same time ${clause}, but its own work accounts for little of the change.`),
  ];
}
