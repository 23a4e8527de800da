// A run's profile and first finding cost as much as its report. They are made when first asked for, and then kept.
import { openProfile, type RunProfile } from "@tfwalk/analysis/profile";
import type { StoredFinding } from "@tfwalk/model/stored-run";
import { pack, unpack } from "./chunks.ts";
import { inSlices } from "./database/slices.ts";
import type { Store } from "./database/store.ts";
import { fromJson } from "./database/text.ts";
import { LookupError } from "./read/runs.ts";
import { spansOfRun } from "./read/spans.ts";

interface Explained {
  run_id: string;
  finding: string;
  digest: ArrayBuffer | Buffer;
}

export const loadAnalysis = () =>
  Promise.all([
    import("@tfwalk/analysis/run"),
    import("@tfwalk/analysis/profile/profile"),
    import("@tfwalk/present/report"),
  ]);

/** Nothing where its spans are too many or damaged: its row still says how long it took. */
async function explain(store: Store, run_id: string): Promise<(Explained & { digest: Buffer }) | undefined> {
  const [{ collectRuns }, { profileOf }, { analyse }] = await loadAnalysis();
  const spans = await spansOfRun(store, run_id).catch((error) => {
    if (error instanceof LookupError) return undefined;
    throw error;
  });
  try {
    const [run] = await collectRuns(spans ? [spans] : []);
    if (!run) return undefined;
    const { report, measures } = analyse(run, 1, { parallelism: [] });
    const digest = await pack(JSON.stringify(profileOf(run, measures)));
    return { run_id, finding: JSON.stringify(report.findings[0] ?? null), digest };
  } catch {
    return undefined;
  }
}

async function keep(store: Store, id: string, explained: Awaited<ReturnType<typeof explain>>): Promise<void> {
  const bytes = explained ? explained.finding.length + explained.digest.length : 0;
  await store.write(async (db) => {
    const { numUpdatedRows } = await db
      .updateTable("runs")
      .set((eb) => ({ digested: 1, summary_bytes: eb("summary_bytes", "+", bytes) }))
      .where("id", "=", id)
      .where("digested", "=", 0)
      .executeTakeFirst();
    if (numUpdatedRows && explained) await db.insertInto("digests").values(explained).execute();
  });
}

export const profileRun = async (store: Store, id: string): Promise<void> => keep(store, id, await explain(store, id));

async function* explained(store: Store, ids: string[], keptIn: Store): AsyncGenerator<Explained> {
  let writable = true;
  for (const slice of inSlices(ids)) {
    const rows = await store.db
      .selectFrom("runs")
      .leftJoin("digests", "run_id", "id")
      .select(["id", "digested", "finding", "digest"])
      .where("id", "in", slice)
      .execute();
    for (const { id, digested, finding, digest } of rows) {
      if (finding && digest) yield { run_id: id, finding, digest };
      if (digested) continue;
      const made = await explain(store, id);
      // A store that is locked, full or read-only still answers.
      if (writable) {
        await keep(keptIn, id, made).catch(() => {
          writable = false;
        });
      }
      if (made) yield made;
    }
  }
}

/** One that is damaged, or from a later release, is left out. */
export async function profilesOf(store: Store, ids: string[], keptIn = store): Promise<Map<string, RunProfile>> {
  const profiles = new Map<string, RunProfile>();
  for await (const { run_id, digest } of explained(store, ids, keptIn)) {
    await unpack(digest)
      .then((json) => profiles.set(run_id, openProfile(JSON.parse(json.toString()))))
      .catch(() => {});
  }
  return profiles;
}

/**
 * Nothing if those that are still to be made would take more than so many bytes of spans. As many as fit are made all
 * the same, in the order given, so that a later call finds fewer.
 */
export async function profilesWithin(store: Store, ids: string[], bytes: number) {
  const unmade = store.db.selectFrom("runs").select(["id", "span_bytes"]).where("digested", "=", 0);
  const sizes = new Map((await unmade.where("id", "in", ids).execute()).map((row) => [row.id, row.span_bytes]));
  let total = 0;
  const fitting = ids.filter((id) => {
    total += sizes.get(id) ?? 0;
    return total <= bytes;
  });
  const profiles = await profilesOf(store, fitting);
  return total <= bytes ? profiles : undefined;
}

export async function findingsOf(
  store: Store,
  ids: string[],
  keptIn = store,
): Promise<Map<string, StoredFinding | undefined>> {
  const findings = new Map<string, StoredFinding | undefined>();
  for await (const { run_id, finding } of explained(store, ids, keptIn)) findings.set(run_id, fromJson(finding));
  return findings;
}
