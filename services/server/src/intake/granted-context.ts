// What a token makes of the context that a runner gave a run. Only two things decide a run's project: the attribute
// in its context, and with `projectAddsUnit` the unit that any later event may name.
import { type AnyAttributes, isResourceName, labelName, type RunContext } from "@tfwalk/model";
import { covers, type Grant, meaningOf } from "@tfwalk/model/grant";
import { storable } from "@tfwalk/store/history";

const PROJECT = "terraform.project";

/** Where a run is. With `addsUnit` it may come to be in any project below. */
export interface Place {
  project: string;
  addsUnit: boolean;
}

const coversBelow = ({ projects }: Grant, project: string): boolean =>
  projects.map(meaningOf).some(({ prefix }) => prefix !== undefined && `${project}/`.startsWith(prefix));

export const coversPlace = (grant: Grant, { project, addsUnit }: Place): boolean =>
  covers(grant.projects, project) && (!addsUnit || coversBelow(grant, project));

/** The place that the token allows the run, or why there is none. */
export function placeOf({ resource, projectAddsUnit }: RunContext, isJob: boolean, grant: Grant): Place | string {
  // As history will have it, so that what is checked is what reads are scoped by.
  const project = storable(resource[PROJECT]);
  if (covers(grant.projects, project))
    return { project, addsUnit: Boolean(projectAddsUnit && project) && coversBelow(grant, project) };
  // A script may start above the directories of its runs, each of which is judged by itself.
  if (isJob) return { project: "", addsUnit: false };
  const allowed = `the token ${grant.name} sends only ${grant.projects.join(", ")}`;
  return project
    ? `The project ${project} is not allowed: ${allowed}. See --project.`
    : `It has no project, and ${allowed}. Give --project.`;
}

export function grantedContext(context: RunContext, { project, addsUnit }: Place, { attributes }: Grant): RunContext {
  const decided: AnyAttributes = { ...attributes, [PROJECT]: project || undefined };
  // Nor may the runner use another spelling that history or a label would take for the same name.
  const spellingOf = (name: string): string => labelName(storable(name));
  const taken = new Set(Object.keys(decided).map(spellingOf));
  const own = Object.entries(context.resource).filter(([name]) => name in decided || !taken.has(spellingOf(name)));
  const overridden = new Set([...(context.overridden ?? []), ...Object.keys(attributes).filter(isResourceName)]);
  return {
    ...context,
    // The token's come first as well, since history keeps only so many.
    resource: { ...attributes, ...Object.fromEntries(own), ...decided },
    overridden: overridden.size > 0 ? [...overridden] : undefined,
    projectAddsUnit: addsUnit || undefined,
    admitted: true,
  };
}
