// A log does not say whose run it is. Tracing it again must not forget what an earlier tracing was told.
import type { ResourceAttributes } from "@tfwalk/model";
import { batchesIn } from "../chunks.ts";
import type { RunRow } from "../database/schema.ts";
import type { Db } from "../database/store.ts";
import { pairOf, storable } from "../database/text.ts";

function resourceOfRow(row: RunRow): ResourceAttributes {
  const columns: ResourceAttributes = {
    "terraform.project": row.project,
    "terraform.workspace": row.workspace,
    "terraform.job.id": row.job_id,
    "vcs.ref.head.revision": row.revision,
    "vcs.ref.head.name": row.branch,
    "vcs.change.id": row.pull_request,
    "cicd.pipeline.run.url.full": row.ci_url,
  };
  return { ...JSON.parse(row.attributes), ...Object.fromEntries(Object.entries(columns).filter(([, value]) => value)) };
}

/** Nothing where its spans are gone or damaged. */
async function resourceOfSpans(db: Db, id: string): Promise<ResourceAttributes | undefined> {
  const chunks = db.selectFrom("spans").select("chunk").where("run_id", "=", id);
  const last = await chunks.orderBy("position", "desc").limit(1).executeTakeFirst();
  let resource: ResourceAttributes | undefined;
  try {
    if (last) for await (const batch of batchesIn(last.chunk)) resource = batch.resource;
    return resource;
  } catch {
    return undefined;
  }
}

/** The resource, with what only the stored run knows. It is the same object if there is nothing to add. */
export async function withKnown(db: Db, runId: string, given: ResourceAttributes): Promise<ResourceAttributes> {
  const id = storable(runId);
  // Most often the hashes tell, which is far quicker than to read the spans.
  const pairs = new Set(Object.entries(given).map(([name, value]) => pairOf(name, value)));
  const stored = await db.selectFrom("run_attributes").select("pair").where("run_id", "=", id).execute();
  if (stored.every(({ pair }) => pairs.has(pair))) return given;
  const row = await db.selectFrom("runs").selectAll().where("id", "=", id).executeTakeFirst();
  if (!row) return given;
  const known = (await resourceOfSpans(db, id)) ?? resourceOfRow(row);
  // Every tracing has this name unless it is given another.
  const isDefault = ([name, value]: [string, unknown]) => name === "service.name" && value === "terraform";
  return { ...given, ...known, ...Object.fromEntries(Object.entries(given).filter((entry) => !isDefault(entry))) };
}
