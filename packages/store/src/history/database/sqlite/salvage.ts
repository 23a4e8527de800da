// Copies what can be read of a damaged database into an empty store. Both files are this process's own.
import { closeSync, fstatSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { LAST_SAVED } from "../schema.ts";
import type { Database } from "./database.ts";
import { isDamaged } from "./locked.ts";

const ROWS_AT_ONCE = 50;
/** The steps over a damaged part grow, so that this many pass five million rows. */
const MAX_FAILED_STEPS = 10_000;
const [HEADER_BYTES, PAGE_BYTES] = [100, 4096];
/** Where the header says how many pages the file has. With 0 there, SQLite goes by the file's size. */
const PAGE_COUNT_AT = 28;
const INTERIOR_PAGE = 5;
const [CELL_COUNT_AT, LAST_CHILD_AT, CELLS_AT] = [103, 108, 112];

const TIDY = `
  delete from runs where not json_valid(attributes);
  delete from tokens where length(hash) <> 64 or not json_valid(allows);
  update runs set span_bytes = 0
    where span_bytes <> (select total(length(chunk)) from spans where run_id = runs.id);
  update runs set digested = (span_bytes = 0) where id not in (select run_id from digests);
  update runs set tally = '' where digested = 0 or not json_valid(tally);
  delete from spans where run_id not in (select id from runs where span_bytes > 0);
  ${["digests", "run_attributes", "provider_startups"].map((table) => `delete from ${table} where run_id not in (select id from runs)`).join(";")}`;

export interface Salvaged {
  runs: number;
  /** Nothing was passed over. */
  whole: boolean;
}

/** Where the first page has the numbers of the pages below it, which hold the schema. */
function schemaPointers(first: Buffer): number[] {
  if (first[HEADER_BYTES] !== INTERIOR_PAGE) return [];
  const cells = Array.from({ length: first.readUInt16BE(CELL_COUNT_AT) }, (_, at) =>
    first.readUInt16BE(CELLS_AT + 2 * at),
  );
  return [...cells, LAST_CHILD_AT];
}

/**
 * Every store has the same header, and its tables begin on the same pages. The schema goes at the end of the file,
 * because a store that began in an earlier format has data where a new one has that.
 */
function restore(damaged: string, empty: string, part: "header" | "schema"): void {
  const [source, target] = [readFileSync(empty), openSync(damaged, "r+")];
  try {
    const first = source.subarray(0, part === "header" ? HEADER_BYTES : PAGE_BYTES);
    first.writeUInt32BE(0, PAGE_COUNT_AT);
    let pages = Math.ceil(Math.max(fstatSync(target).size, source.length) / PAGE_BYTES);
    for (const at of schemaPointers(first)) {
      writeSync(target, source, (first.readUInt32BE(at) - 1) * PAGE_BYTES, PAGE_BYTES, pages * PAGE_BYTES);
      first.writeUInt32BE(++pages, at);
    }
    writeSync(target, first, 0, first.length, 0);
    rmSync(`${damaged}-wal`, { force: true });
  } finally {
    closeSync(target);
  }
}

/** Nothing where the damage is in the way. A full disk, or any other fault, is thrown. */
function unlessDamaged<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (isDamaged(error) || /no such (table|column)|columns but/.test(String(error))) return;
    throw error;
  }
}

/** `goOn` is awaited between steps, and may throw. */
export async function salvage(
  database: Database,
  damaged: string,
  empty: string,
  goOn: () => Promise<void>,
): Promise<Salvaged> {
  const column = (statement: string) => (database.prepare(statement).raw().all([]) as unknown[][]).flat();
  const attach = (file: string, name: string) => database.exec(`attach '${file.replaceAll("'", "''")}' as ${name}`);
  const detach = (name: string) =>
    column("select name from pragma_database_list").includes(name) && database.exec(`detach ${name}`);
  const attachDamaged = () =>
    unlessDamaged(() => {
      attach(damaged, "old");
      return column("select 1 from old.settings limit 0");
    });

  /** In the order of the rows' ids, which needs no index. Says which parts could be read. */
  async function copy(table: string): Promise<{ whole: boolean; toEnd: boolean }> {
    const rowsAfter = (id: number) => `from old.${table} not indexed where rowid > ${id}`;
    // A store of an earlier format has fewer.
    const columns = unlessDamaged(() => column(`select name from pragma_table_info('${table}', 'old')`).join());
    if (!columns) return { whole: false, toEnd: false };
    let [after, failed, whole, toEnd] = [-1, 0, true, true];
    for (let count = ROWS_AT_ONCE; failed < MAX_FAILED_STEPS; ) {
      if (failed % ROWS_AT_ONCE === 0) await goOn();
      const ids = unlessDamaged(() => {
        const next = `${rowsAfter(after)} order by rowid limit ${count}`;
        database.exec(`insert or ignore into new.${table} (${columns}) select ${columns} ${next}`);
        return column(`select rowid ${next}`) as number[];
      });
      if (ids?.length === 0) break;
      if (ids) [after, count, failed, toEnd] = [Math.max(after + 1, ...ids), ROWS_AT_ONCE, 0, true];
      else if (count > 1) count = 1;
      else [after, failed, whole, toEnd] = [after + 1 + (failed >> 8) ** 2, failed + 1, false, false];
    }
    return { whole, toEnd };
  }

  // With a writable schema, SQLite reads a file that was cut off. No log's index is mapped: the mount may not allow it.
  database.exec("pragma locking_mode = exclusive; pragma foreign_keys = off; pragma writable_schema = on");
  try {
    let isOpen = attachDamaged();
    for (const part of ["header", "schema"] as const) {
      if (isOpen) break;
      detach("old");
      restore(damaged, empty, part);
      isOpen = attachDamaged();
    }
    attach(empty, "new");
    database.exec("pragma new.synchronous = off");
    let [whole, hasLatest] = [Boolean(isOpen), false];
    for (const table of isOpen ? column("select name from new.sqlite_master where type = 'table'") : []) {
      const read = await copy(String(table));
      whole &&= read.whole;
      if (table === "runs") hasLatest = read.toEnd;
    }
    detach("old");
    database.exec(`pragma new.synchronous = full; ${TIDY}`);
    if (!hasLatest)
      database.exec(
        `replace into settings select '${LAST_SAVED}', id from runs order by recorded_ms desc, started_ms desc limit 1`,
      );
    return { runs: Number(column("select count(*) from runs")[0]), whole };
  } finally {
    for (const name of ["old", "new"]) detach(name);
  }
}
