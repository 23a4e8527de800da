// What is due to go. Runs go by their own time.
import { putSetting } from "./database/migrations.ts";
import type { Store } from "./database/store.ts";
import type { Retention } from "./types.ts";

export const DAY_MS = 86_400_000;

const DEFAULTS: Retention = {
  keepRuns: 400 * DAY_MS,
  keepSpans: 30 * DAY_MS,
  maxRunsSize: 2 ** 30,
  maxSpansSize: 2 * 2 ** 30,
};
const NAMES = Object.keys(DEFAULTS) as (keyof Retention)[];

export async function retentionOf({ db }: Store): Promise<Retention> {
  const rows = await db.selectFrom("settings").selectAll().where("name", "in", NAMES).execute();
  return { ...DEFAULTS, ...Object.fromEntries(rows.map(({ name, value }) => [name, Number(value)])) };
}

/** The store remembers it, so that a process without the flag does not remove what another was told to keep. */
export async function setRetention(store: Store, given: Partial<Retention>): Promise<void> {
  const named = NAMES.filter((name) => given[name] !== undefined);
  if (named.length === 0) return;
  const current = await retentionOf(store);
  for (const name of named.filter((each) => given[each] !== current[each])) {
    await store.write((db) => putSetting(db, name, String(given[name])));
  }
}

type Size = "span_bytes" | "summary_bytes";

async function surplus({ db }: Store, size: Size, keepMs: number, maxBytes: number, limit: number): Promise<string[]> {
  const nowMs = Date.now();
  const oldest = db.selectFrom("runs").select(["id", size]).where(size, ">", 0).orderBy("started_ms").limit(limit);
  const expired = await oldest
    .where("started_ms", "<", nowMs - keepMs)
    // Whoever traces an old log means to look at it.
    .where("recorded_ms", "<", nowMs - Math.min(keepMs, DAY_MS))
    .execute();
  if (expired.length > 0) return expired.map(({ id }) => id);
  const total = await db
    .selectFrom("runs")
    .select(({ fn }) => fn.sum(size).as("bytes"))
    .executeTakeFirst();
  let overBytes = Number(total?.bytes ?? 0) - maxBytes;
  if (overBytes <= 0) return [];
  return (await oldest.execute()).flatMap((run) => {
    const goes = overBytes > 0;
    overBytes -= run[size];
    return goes ? run.id : [];
  });
}

/** The next runs that are to go, and the next that are to lose their spans. */
export async function dueToGo(store: Store, limit: number): Promise<{ runs: string[]; spans: string[] }> {
  const { keepRuns, keepSpans, maxRunsSize, maxSpansSize } = await retentionOf(store);
  return {
    runs: await surplus(store, "summary_bytes", keepRuns, maxRunsSize, limit),
    spans: await surplus(store, "span_bytes", keepSpans, maxSpansSize, limit),
  };
}

export async function isAnyDue(store: Store): Promise<boolean> {
  const { runs, spans } = await dueToGo(store, 1);
  return runs.length + spans.length > 0;
}
