// What a token allows. A pattern is a project's name, or with a last `*` the beginning of many.

export interface Grant {
  /** The token's, and of any that replaces it. Empty for the server's own, and for whoever a proxy has let in. */
  name: string;
  projects: string[];
  read: boolean;
  send: boolean;
  /** Given to each run that it sends, whatever the runner says. */
  attributes: Record<string, string>;
}

export const EVERY_PROJECT = "*";

export const isProjectPattern = (text: string): boolean => text !== "" && !text.slice(0, -1).includes("*");

/** What a pattern stands for. `estate/*` has `estate` too: the module at a repository's root, and a job of its units. */
export function meaningOf(pattern: string): { name?: string; prefix?: string } {
  if (!pattern.endsWith("*")) return { name: pattern };
  const prefix = pattern.slice(0, -1);
  return { prefix, name: /^(.+)\/$/.exec(prefix)?.[1] };
}

/** Only `*` covers a run with no project. */
export const covers = (projects: readonly string[], project = ""): boolean =>
  projects
    .map(meaningOf)
    .some(({ name, prefix }) => project === name || (prefix !== undefined && project.startsWith(prefix)));

/** If any project is covered by both, then so is the name or the prefix of one of them. */
export function overlaps(one: string, other: string): boolean {
  const reaches = (from: string, to: string) =>
    Object.values(meaningOf(from)).some((project) => project !== undefined && covers([to], project));
  return reaches(one, other) || reaches(other, one);
}

function isWithin(projects: readonly string[], pattern: string): boolean {
  const { name, prefix } = meaningOf(pattern);
  const beginnings = projects.filter((each) => each.endsWith("*")).map((each) => each.slice(0, -1));
  return (
    (name === undefined || covers(projects, name)) &&
    (prefix === undefined || beginnings.some((beginning) => prefix.startsWith(beginning)))
  );
}

/**
 * The projects whose facts may be written into a run of this one: those of every token that covers it. Once there are
 * tokens, a project that none covers keeps to itself, since one may be made for it later.
 */
export function knownWith(project: string | undefined, grants: readonly Pick<Grant, "projects">[]): string[] {
  if (grants.length === 0) return [EVERY_PROJECT];
  const scopes = grants.map(({ projects }) => projects).filter((projects) => covers(projects, project));
  if (scopes.length === 0) return project && !project.endsWith("*") ? [project] : [];
  return [...new Set(scopes.flat())].filter((pattern) => scopes.every((scope) => isWithin(scope, pattern)));
}
