// A run's profile, first finding and tally cost as much as its report. They are made when first asked for, and then kept.

import { setImmediate } from "node:timers/promises";
import { openProfile, type RunProfile } from "@tfwalk/analysis/profile";
import type { Tally } from "@tfwalk/analysis/summary";
import type { StoredFinding } from "@tfwalk/model/stored-run";
import type { FixWords } from "@tfwalk/present/overview/tally";
import { sql } from "kysely";
import { pack, unpack } from "./chunks.ts";
import { inSlices } from "./database/slices.ts";
import type { Store } from "./database/store.ts";
import { fromJson } from "./database/text.ts";
import { LookupError } from "./lookup-error.ts";
import { spansOfRun } from "./read/spans.ts";

interface Explained {
  run_id: string;
  finding: string;
  digest: ArrayBuffer | Buffer;
}

interface Made {
  tally: Tally;
  words: FixWords[];
  /** Absent where its spans are gone, too many or damaged: its row still says how long it took. */
  explained?: Explained & { digest: Buffer };
}

export const loadAnalysis = () =>
  Promise.all([
    import("@tfwalk/analysis/run"),
    import("@tfwalk/analysis/profile/profile"),
    import("@tfwalk/present/report"),
    import("@tfwalk/present/overview/tally"),
  ]);

/** Nothing for one that is damaged, or from a later release. */
const profileIn = (digest: Explained["digest"]): Promise<RunProfile | undefined> =>
  unpack(digest)
    .then((json) => openProfile(JSON.parse(json.toString())))
    .catch(() => undefined);

async function fromSpans(store: Store, run_id: string): Promise<Made | undefined> {
  const [{ collectRuns }, { profileOf }, { analyse }, { tallyOf }] = await loadAnalysis();
  const spans = await spansOfRun(store, run_id).catch((error) => {
    if (error instanceof LookupError) return undefined;
    throw error;
  });
  try {
    const [run] = await collectRuns(spans ? [spans] : []);
    if (!run) return undefined;
    const { report, measures } = analyse(run, 1, { parallelism: [] });
    const profile = profileOf(run, measures);
    const [finding, digest] = [JSON.stringify(report.findings[0] ?? null), await pack(JSON.stringify(profile))];
    return { ...tallyOf(report, profile), explained: { run_id, finding, digest } };
  } catch {
    return undefined;
  }
}

async function fromDigest({ db }: Store, id: string): Promise<Made> {
  const [, , , { tallyOfDigest }] = await loadAnalysis();
  const row = await db.selectFrom("digests").select(["finding", "digest"]).where("run_id", "=", id).executeTakeFirst();
  return { tally: tallyOfDigest(row && (await profileIn(row.digest)), row && fromJson(row.finding)), words: [] };
}

const explain = async (store: Store, id: string): Promise<Made> =>
  (await fromSpans(store, id)) ?? fromDigest(store, id);

/** The digest that an earlier release made stays as it is. */
async function keep(store: Store, id: string, { explained, ...made }: Made): Promise<void> {
  const [tally, fixes] = [JSON.stringify(made.tally), JSON.stringify(made.words)];
  const digestBytes = explained ? explained.finding.length + explained.digest.length : 0;
  await store.write(async (db) => {
    const bytes = sql<number>`summary_bytes + ${tally.length + fixes.length} + (1 - digested) * ${digestBytes}`;
    const { numUpdatedRows } = await db
      .updateTable("runs")
      .set({ digested: 1, tally, summary_bytes: bytes })
      .where("id", "=", id)
      .where("tally", "=", "")
      .executeTakeFirst();
    if (!numUpdatedRows || !explained) return;
    await db
      .insertInto("digests")
      .values({ ...explained, fixes })
      .onConflict((conflict) => conflict.column("run_id").doUpdateSet({ fixes }))
      .execute();
  });
}

export const profileRun = async (store: Store, id: string): Promise<void> => keep(store, id, await explain(store, id));

/** Explains a run, and keeps that if it can: a store that is locked, full or read-only still answers. */
function explainer(store: Store, keptIn: Store): (id: string) => Promise<Made> {
  let writable = true;
  return async (id) => {
    const made = await explain(store, id);
    if (writable) {
      await keep(keptIn, id, made).catch(() => {
        writable = false;
      });
    }
    return made;
  };
}

async function isStopped(stop?: AbortSignal): Promise<boolean> {
  // SQLite answers at once, so no timer would otherwise have its turn.
  await setImmediate();
  return stop?.aborted ?? false;
}

async function* explained(store: Store, ids: string[], keptIn: Store, stop?: AbortSignal): AsyncGenerator<Explained> {
  const make = explainer(store, keptIn);
  for (const slice of inSlices(ids)) {
    const rows = await store.db
      .selectFrom("runs")
      .leftJoin("digests", "run_id", "id")
      .select(["id", "digested", "finding", "digest"])
      .where("id", "in", slice)
      .execute();
    for (const { id, digested, finding, digest } of rows) {
      if (finding && digest) yield { run_id: id, finding, digest };
      if (digested || (await isStopped(stop))) continue;
      const made = (await make(id)).explained;
      if (made) yield made;
    }
  }
}

/** In the order given, until it is stopped. */
export async function makeTallies(store: Store, ids: string[], stop: AbortSignal, keptIn: Store) {
  const [make, made] = [explainer(store, keptIn), new Map<string, Omit<Made, "explained">>()];
  for (const id of ids) {
    if (await isStopped(stop)) break;
    const { tally, words } = await make(id);
    made.set(id, { tally, words });
  }
  return made;
}

export async function fixWordsOf({ db }: Store, ids: string[]): Promise<Map<string, FixWords[] | undefined>> {
  const words = new Map<string, FixWords[] | undefined>();
  for (const slice of inSlices([...new Set(ids)])) {
    const rows = await db.selectFrom("digests").select(["run_id", "fixes"]).where("run_id", "in", slice).execute();
    for (const { run_id, fixes } of rows) words.set(run_id, fromJson(fixes));
  }
  return words;
}

/** One that is damaged, or from a later release, is left out. */
export async function profilesOf(store: Store, ids: string[], keptIn = store): Promise<Map<string, RunProfile>> {
  const profiles = new Map<string, RunProfile>();
  for await (const { run_id, digest } of explained(store, ids, keptIn)) {
    const profile = await profileIn(digest);
    if (profile) profiles.set(run_id, profile);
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

/** A run that has not been analysed has no entry. Once it is stopped, it analyses no more. */
export async function findingsOf(
  store: Store,
  ids: string[],
  keptIn = store,
  stop?: AbortSignal,
): Promise<Map<string, StoredFinding | undefined>> {
  const findings = new Map<string, StoredFinding | undefined>();
  for await (const { run_id, finding } of explained(store, ids, keptIn, stop)) findings.set(run_id, fromJson(finding));
  return findings;
}
