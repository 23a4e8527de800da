// What is due to go. Runs go by their own time, unless that is in the future.

import { inMebibytes } from "@tfwalk/host/disk";
import { DAY_MS } from "@tfwalk/model";
import type { Retention } from "@tfwalk/model/stored-run";
import { putSetting } from "./database/migrations.ts";
import type { Db, Store } from "./database/store.ts";

const DEFAULTS: Retention = {
  keepRuns: 400 * DAY_MS,
  keepSpans: 30 * DAY_MS,
  maxRunsSize: 2 ** 30,
  maxSpansSize: 2 * 2 ** 30,
};
const NAMES = Object.keys(DEFAULTS) as (keyof Retention)[];

const MAX_COUNTED = 1_000_000;

export interface RetentionOptions extends Partial<Retention> {
  /** Is told what a shorter retention is going to remove, and of a slip that is dropped. */
  warn?(line: string): void;
}

/** As stored. A value has a decimal point unless release 0.1.0 wrote it. */
type Remembered = Partial<Record<keyof Retention, string>>;

async function remembered(db: Db): Promise<Remembered> {
  const rows = await db.selectFrom("settings").selectAll().where("name", "in", NAMES).execute();
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** Release 0.1.0 took `6m` for minutes, where months were meant, and remembered it. */
const slipsIn = (set: Remembered) =>
  (["keepRuns", "keepSpans"] as const).filter((name) => {
    const minutes = Number(set[name]) / 60_000;
    return Number.isInteger(minutes) && minutes < 60 && !set[name]?.includes(".");
  }) as (keyof Retention)[];

function inEffect(set: Remembered): Retention {
  const slips: string[] = slipsIn(set);
  const sound: Partial<Retention> = Object.fromEntries(
    Object.entries(set).flatMap(([name, value]) => (slips.includes(name) ? [] : [[name, Number(value)]])),
  );
  // Spans go with their run, so by default it stays for as long as they are to.
  return { ...DEFAULTS, keepRuns: Math.max(DEFAULTS.keepRuns, sound.keepSpans ?? 0), ...sound };
}

export const retentionOf = async ({ db }: Store): Promise<Retention> => inEffect(await remembered(db));

const flagOf = (name: keyof Retention): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

function formatLimit(name: keyof Retention, value: number): string {
  if (name.endsWith("Size")) return inMebibytes(value);
  const [amount, unit] = value < DAY_MS ? [value / 60_000, "minute"] : [value / DAY_MS, "day"];
  return `${Number(amount.toPrecision(4))} ${unit}${amount === 1 ? "" : "s"}`;
}

/** In words, what this limit by itself removes from the store as it is. */
async function removedBy(store: Store, name: keyof Retention, value: number): Promise<string> {
  const size = name.includes("Runs") ? "summary_bytes" : "span_bytes";
  const ids = await (name.endsWith("Size")
    ? overSize(store, size, value, MAX_COUNTED)
    : tooOld(store, size, Date.now() - value, Date.now() + 1, MAX_COUNTED));
  if (ids.length === 0) return "";
  return `${size === "span_bytes" ? "the spans of " : ""}the oldest ${ids.length === 1 ? "run" : `${ids.length} runs`}`;
}

/** The store remembers it, so that a process without the flag does not remove what another was told to keep. */
export async function setRetention(store: Store, { warn, ...options }: RetentionOptions): Promise<void> {
  const given: Remembered = Object.fromEntries(
    NAMES.flatMap((name) => (options[name] === undefined ? [] : [[name, options[name].toFixed(1)]])),
  );
  const changesTo = (set: Remembered) => NAMES.filter((name) => name in given && given[name] !== set[name]);
  const seen = await remembered(store.db);
  if (changesTo(seen).length + slipsIn(seen).length === 0) return;
  const [before, after] = [inEffect(seen), inEffect({ ...seen, ...given })];
  const lines: string[] = [];
  // Before the change is stored, after which any process may remove them.
  for (const name of NAMES) {
    const [flag, now] = [flagOf(name), formatLimit(name, after[name])];
    if (slipsIn(seen).includes(name) && !(name in given)) {
      const slip = formatLimit(name, Number(seen[name]));
      lines.push(`this history had ${flag} set to ${slip}, which may have been meant as months. It is now ${now}`);
    }
    const removed = after[name] < before[name] && (await removedBy(store, name, after[name]));
    if (removed)
      lines.push(`${flag} goes from ${formatLimit(name, before[name])} to ${now}, which will remove ${removed}`);
  }
  const changing = store.write(async (db) => {
    const set = await remembered(db);
    for (const name of slipsIn(set)) await db.deleteFrom("settings").where("name", "=", name).execute();
    for (const name of changesTo(set)) await putSetting(db, name, String(given[name]));
    return slipsIn(set).length + changesTo(set).length > 0;
  });
  // A slip has no effect, so a store that cannot be written may keep it.
  const changed = await (changesTo(seen).length > 0 ? changing : changing.catch(() => false));
  // Of several processes, only the one that made the change tells of it.
  if (changed) for (const line of lines) warn?.(line);
}

type Size = "span_bytes" | "summary_bytes";

const oldest = ({ db }: Store, size: Size, limit: number) =>
  db.selectFrom("runs").select(["id", size]).where(size, ">", 0).orderBy("started_ms").limit(limit);

/** By their own time, the runs of a clock that is far ahead would outlast everyone else's. */
const fromFuture = (store: Store, size: Size, limit: number) =>
  oldest(store, size, limit).where("started_ms", ">", Date.now() + DAY_MS);

async function tooOld(store: Store, size: Size, startedMs: number, recordedMs: number, limit: number) {
  const runs = oldest(store, size, limit).where("started_ms", "<", startedMs).where("recorded_ms", "<", recordedMs);
  const found = await runs.execute();
  const ahead = fromFuture(store, size, limit - found.length).where("recorded_ms", "<", startedMs);
  return [...found, ...(await ahead.execute())].map(({ id }) => id);
}

async function overSize(store: Store, size: Size, maxBytes: number, limit: number): Promise<string[]> {
  const total = await store.db
    .selectFrom("runs")
    .select(({ fn }) => fn.sum(size).as("bytes"))
    .executeTakeFirst();
  let overBytes = Number(total?.bytes ?? 0) - maxBytes;
  const ids: string[] = [];
  const dayAgoMs = Date.now() - DAY_MS;
  // In a store that is full, an old log's run would otherwise go as soon as it was traced.
  const turns = (["<", ">="] as const).flatMap((recorded) =>
    [fromFuture(store, size, limit), oldest(store, size, limit).where("started_ms", "<=", Date.now() + DAY_MS)].map(
      (runs) => runs.where("recorded_ms", recorded, dayAgoMs),
    ),
  );
  for (const runs of turns) {
    if (overBytes <= 0 || ids.length === limit) break;
    for (const run of (await runs.execute()).slice(0, limit - ids.length)) {
      if (overBytes > 0) ids.push(run.id);
      overBytes -= run[size];
    }
  }
  return ids;
}

async function surplus(store: Store, size: Size, keepMs: number, maxBytes: number, limit: number): Promise<string[]> {
  // Whoever traces an old log means to look at it.
  const expired = await tooOld(store, size, Date.now() - keepMs, Date.now() - Math.min(keepMs, DAY_MS), limit);
  return expired.length > 0 ? expired : overSize(store, size, maxBytes, limit);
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
