import type { RunFilter } from "@tfwalk/model/stored-run";
import type { Db } from "../database/store.ts";
import { pairOf, pastPrefix, storable } from "../database/text.ts";

const COUNTED_UP_TO = 10_000;

function attributesOf({ pullRequest, branch, where = [] }: RunFilter): [name: string, value: string][] {
  const named = Object.entries({ "vcs.change.id": pullRequest, "vcs.ref.head.name": branch });
  return [...named.filter((pair): pair is [string, string] => Boolean(pair[1])), ...where];
}

/** The same filter with its rarest attribute first, which is the one whose runs are gone through. */
export async function rarestFirst(db: Db, filter: RunFilter): Promise<RunFilter> {
  const where = attributesOf(filter);
  if (where.length < 2) return filter;
  const counted = [];
  for (const pair of where) {
    const some = db
      .selectFrom("run_attributes")
      .select("pair")
      .where("pair", "=", pairOf(...pair))
      .limit(COUNTED_UP_TO);
    const { count } = await db
      .selectFrom(some.as("some"))
      .select(({ fn }) => fn.countAll().as("count"))
      .executeTakeFirstOrThrow();
    counted.push({ pair, count: Number(count) });
  }
  const sorted = counted.sort((a, b) => a.count - b.count).map(({ pair }) => pair);
  return { ...filter, pullRequest: undefined, branch: undefined, where: sorted };
}

/** The runs that pass, and the columns by which they come in order of time without being sorted. */
export function filtered(db: Db, filter: RunFilter) {
  const { project, commit, sinceMs, untilMs } = filter;
  const pairs = attributesOf(filter).map((pair) => pairOf(...pair));
  const oneProject = project !== undefined && !project.endsWith("*");
  // An attribute may be rare, and to try every run for it would take as long as the store is large.
  const leading = oneProject ? undefined : pairs.shift();
  let query = db.selectFrom("runs");
  if (leading) {
    query = query
      .innerJoin("run_attributes as tag", "tag.run_id", "runs.id")
      .where("tag.pair", "=", leading) as unknown as typeof query;
  }
  const [time, id] = (leading ? ["tag.started_ms", "tag.run_id"] : ["runs.started_ms", "runs.id"]) as [
    "runs.started_ms",
    "runs.id",
  ];

  const beginning = (column: "project" | "revision", prefix: string) =>
    query.where(column, ">=", storable(prefix)).where(column, "<", pastPrefix(storable(prefix)));
  if (oneProject) query = query.where("project", "=", storable(project));
  else if (project) query = beginning("project", project.slice(0, -1));
  if (commit) query = beginning("revision", commit);
  for (const column of ["workspace", "command", "owner", "state", "mode", "result"] as const) {
    if (filter[column] !== undefined) query = query.where(column, "=", storable(filter[column]));
  }
  if (filter.commandResult !== undefined) {
    const jobs = db.selectFrom("jobs").select("job_id").where("result", "=", storable(filter.commandResult));
    query = query.where("job_id", "in", jobs.where("job_id", "<>", ""));
  }
  if (sinceMs !== undefined) query = query.where(time, ">=", sinceMs);
  if (untilMs !== undefined) query = query.where(time, "<", untilMs);
  for (const pair of pairs) {
    query = query.where(({ exists, selectFrom }) =>
      exists(selectFrom("run_attributes").select("pair").whereRef("run_id", "=", "runs.id").where("pair", "=", pair)),
    );
  }
  return { query, time, id };
}
